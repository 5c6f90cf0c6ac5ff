"""Face data: each loader takes the keys of its file in conf/dataset and returns `Faces`.

A reader (folders, tables, matrices, published) finds samples and decodes nothing. `assembly` then
treats every form alike.
"""

from .att import orl
from .faces import Faces
from .files import image_files
from .generated import demo
from .named import ar, feret, yale, yaleb
from .own import as_loaded, custom, from_arrays
from .preprocessing import Preprocessing
from .published import DatasetMissing
from .sheet import contact_sheet

__all__ = [
    "DatasetMissing",
    "Faces",
    "Preprocessing",
    "ar",
    "as_loaded",
    "contact_sheet",
    "custom",
    "demo",
    "feret",
    "from_arrays",
    "image_files",
    "orl",
    "yale",
    "yaleb",
]
