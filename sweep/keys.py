"""Hashes that name stored things by all that decides them."""

import sys
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from inspect import getfile
from modulefinder import ModuleFinder
from pathlib import Path

import msgspec

from . import core

_encode = msgspec.json.Encoder(order="sorted").encode


def key(*parts: object) -> str:
    """A hash of JSON-like values and dataclasses."""
    return sha256(_encode(parts)).hexdigest()[:32]


@cache
def code_key(kind: type) -> str:
    """A hash of the code behind an estimator: its own, the scoring's, and the libraries'."""
    files = sorted(Path(core.__file__).parent.glob("*.py"))
    for base in kind.__mro__:
        package = base.__module__.partition(".")[0]
        if package == __package__:
            files += sorted(Path(getfile(base)).parent.glob("*.py"))
        elif package not in sys.stdlib_module_names and package != "sklearn":
            files += _own_files(base.__module__)
    sources = [file.read_bytes() for file in dict.fromkeys(files)]
    return key(sources, list(map(version, libraries(kind))))


def libraries(kind: type) -> list[str]:
    """Those whose versions decide an estimator's results."""
    return ["numpy", "scipy", "scikit-learn", *["torch"] * getattr(kind, "uses_gpu", False)]


def _own_files(module: str) -> list[Path]:
    """A user's package, or module with those beside it that it imports, however deeply."""
    top = sys.modules[module.partition(".")[0]]
    place = Path(next(iter(top.__path__)) if hasattr(top, "__path__") else getfile(top))
    if place.parent.name in ("site-packages", "dist-packages"):
        return sorted(place.rglob("*.py")) or [place]
    finder = ModuleFinder([str(place.parent)], excludes=["sweep"])
    finder.import_hook(module)
    return sorted(Path(file) for m in finder.modules.values() if (file := vars(m)["__file__"]))
