"""Which face recognition method wins on your images, and is the difference real?

Everything public is imported from here. Names load on first use, so importing is quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .core.classifiers import *  # noqa: F403
    from .core.errors import InputError as InputError
    from .core.errors import SweepError as SweepError
    from .core.model import Model as Model
    from .core.model import load_model as load_model
    from .core.projections import *  # noqa: F403

_HOMES = {
    "InputError": ".core.errors",
    "SweepError": ".core.errors",
    "Model": ".core.model",
    "load_model": ".core.model",
    "_load_pyfunc": ".tracking.pyfunc",  # what MLflow calls to load a logged model
}


def __getattr__(name: str) -> object:
    if name in _HOMES:
        return getattr(import_module(_HOMES[name], __name__), name)
    if name[:1].isupper():
        for family in (".core.projections", ".core.classifiers"):
            if name in (module := import_module(family, __name__)).__all__:
                return getattr(module, name)
    raise AttributeError(f"module 'sweep' has no attribute {name!r}")
