"""Which face recognition method wins on your images, and is the difference real?

Everything public is imported from here. Names load on first use, so importing is quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .core.classifiers import *  # noqa: F403
    from .core.projections import *  # noqa: F403

_MODULES = (".core.projections", ".core.classifiers")


def __getattr__(name: str) -> object:
    if name[:1].isupper():
        for module in _MODULES:
            if name in (found := import_module(module, __name__)).__all__:
                return getattr(found, name)
    raise AttributeError(f"module 'sweep' has no attribute {name!r}")
