"""The code that a cluster's workers are sent: sweep itself, and the user's own methods."""

import re
import shutil
import site
import sys
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from types import ModuleType

# In an editable install these are four folders side by side.
OWN = ("sweep", "sweep.conf", "sweep.core", "sweep.tracking")


def code_of(targets: Iterable[str]) -> dict[str, str]:
    """The file or folder of each module that these estimators need, by its name.

    A method that is not installed brings along the modules beside it that have been imported.
    """
    names = {re.split("[.:]", target)[0] for target in targets} - set(OWN)
    installed = {Path(folder) for folder in (*site.getsitepackages(), site.getusersitepackages())}
    loaded = {
        name: path
        for name, module in list(sys.modules.items())
        if "." not in name and name != "__main__" and (path := _location(module))
    }
    folders = {loaded[name].parent for name in names & loaded.keys()} - installed
    code = {name: path for name, path in loaded.items() if name in names or path.parent in folders}
    code |= {name: Path(import_module(name).__path__[0]) for name in OWN}
    return {name: str(path) for name, path in code.items()}


def assemble(code: dict[str, str], folder: Path) -> list[str]:
    """Copy the modules into a folder as they would be installed, and return those at its top."""
    for name, path in sorted(code.items()):
        if Path(path).is_dir():
            skipped = shutil.ignore_patterns("__pycache__", ".*")
            copy = folder.joinpath(*name.split("."))
            shutil.copytree(path, copy, ignore=skipped, dirs_exist_ok=True)
        else:
            shutil.copy(path, folder)
    return [str(path) for path in folder.iterdir()]


def _location(module: ModuleType) -> Path | None:
    spec = getattr(module, "__spec__", None)
    if spec and spec.submodule_search_locations:
        return Path(next(iter(spec.submodule_search_locations)))
    return Path(spec.origin) if spec and str(spec.origin).endswith(".py") else None
