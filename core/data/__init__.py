"""Face data: each loader takes the keys of its file in conf/dataset and returns `Faces`."""

from .faces import Faces
from .files import image_files
from .generated import demo
from .named import DatasetMissing, orl
from .preprocessing import Preprocessing
from .sheet import contact_sheet

__all__ = [
    "DatasetMissing",
    "Faces",
    "Preprocessing",
    "contact_sheet",
    "demo",
    "image_files",
    "orl",
]
