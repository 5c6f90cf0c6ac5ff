"""Hashes that name stored things by all that decides them."""

from functools import cache
from hashlib import sha256
from importlib.metadata import version
from inspect import getfile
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
    root = Path(core.__file__).parent
    files = sorted(root.glob("*.py"))
    for base in kind.__mro__:
        if base.__module__.partition(".")[0] not in ("builtins", "sklearn"):
            file = Path(getfile(base))
            files += sorted(file.parent.glob("*.py")) if root in file.parents else [file]
    sources = [file.read_text(encoding="utf-8") for file in dict.fromkeys(files)]
    return key(sources, list(map(version, libraries(kind))))


def libraries(kind: type) -> list[str]:
    """Those whose versions decide an estimator's results."""
    return ["numpy", "scipy", "scikit-learn", *["torch"] * getattr(kind, "uses_gpu", False)]
