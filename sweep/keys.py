"""Hashes that name stored things by all that decides them."""

import sys
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

import msgspec

from . import core

_encode = msgspec.json.Encoder(order="sorted").encode


def key(*parts: object) -> str:
    """A hash of JSON-like values and dataclasses."""
    return sha256(_encode(parts)).hexdigest()[:32]


@cache
def code_key(kind: type) -> str:
    """A hash of the code behind an estimator: its family's, the scoring's, and the libraries'."""
    family = Path(str(sys.modules[kind.__module__].__file__)).parent
    files = [*sorted(family.glob("*.py")), *sorted(Path(core.__file__).parent.glob("*.py"))]
    libraries = ["numpy", "scipy", "scikit-learn", *["torch"] * getattr(kind, "uses_gpu", False)]
    return key([file.read_text(encoding="utf-8") for file in files], list(map(version, libraries)))
