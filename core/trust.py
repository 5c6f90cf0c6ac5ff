"""What a saved model may name beyond sweep's own classes, and how other estimators are saved."""

import sys
from collections.abc import Collection
from dataclasses import dataclass
from importlib import import_module
from importlib.machinery import PathFinder
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

from .errors import InputError, Unsavable
from .estimator import Estimator
from .paths import typed_path

_NOT_METHODS = {"_testing", "callback", "conftest", "datasets", "externals", "tests"}  # in sklearn
_NAME_THE_FOLDER = (
    "name the folder that holds it, with --code for predict, code= for load_model, or SWEEP_CODE "
    "for MLflow"
)


@dataclass(frozen=True)
class Trust:
    """The modules in the folder `code`, and the classes and functions that `names` lists."""

    code: str | Path | None = None
    names: Collection[str] = ()

    def own_module(self, name: str) -> ModuleType:
        if not (folder := self._folder_with(name)):
            raise InputError(f"this model needs your module {name}; {_NAME_THE_FOLDER}")
        sys.path.insert(0, folder)
        try:
            return import_module(name)
        finally:
            sys.path.remove(folder)

    def thaw(self, frozen: bytes) -> Any:
        """What `freeze` was given."""
        import skops.io

        named = skops.io.get_untrusted_types(data=frozen)
        if refused := [name for name in named if not self._allows(name)]:
            raise InputError(
                f"this model needs {', '.join(refused)}. If that is your own code, "
                f"{_NAME_THE_FOLDER}. If it is a library's, and you trust it with this file, give "
                "those names with --trust, trust= or SWEEP_TRUST"
            )
        return skops.io.loads(frozen, trusted=named)

    def _allows(self, name: str) -> bool:
        """What a module merely imports is not its own, or a file could name `yours.os.system`."""
        module, _, attribute = name.rpartition(".")
        top, *inner = module.split(".")
        if name in self.names:
            return True
        if self._folder_with(module):
            found = getattr(self.own_module(module), attribute, None)
        elif top == "sklearn" and not _NOT_METHODS & set(inner):
            found = resolve_name(name)  # of functions, only such as SelectKBest's scores
            found = found if isinstance(found, type) or "feature_selection" in inner else None
        elif module.startswith(f"{__package__}."):
            found = resolve_name(name)
            found = found if isinstance(found, type) and issubclass(found, Estimator) else None
        else:
            return False
        return str(getattr(found, "__module__", "")).partition(".")[0] == top

    def _folder_with(self, module: str) -> str | None:
        if self.code is None:
            return None
        folder, top = str(typed_path(self.code).resolve()), module.partition(".")[0]
        spec = None if top in sys.stdlib_module_names else PathFinder.find_spec(top, [folder])
        if spec and not spec.origin:  # a bare folder must not vouch for a library of its name
            spec = PathFinder.find_spec(module, [str(Path(folder, *module.split(".")[:-1]))])
        return folder if spec and spec.origin else None


def freeze(attributes: dict[str, Any]) -> bytes:
    """A fitted estimator's attributes in the format of skops: data and names, but no code."""
    import skops.io

    try:
        frozen: bytes = skops.io.dumps(attributes)
        skops.io.loads(frozen, trusted=skops.io.get_untrusted_types(data=frozen))
    except MemoryError:
        raise
    except Exception as error:
        raise Unsavable(f"it holds something that skops cannot store ({error})") from error
    return frozen
