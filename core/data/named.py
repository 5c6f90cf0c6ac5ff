"""The published sets."""

import os
from hashlib import sha256
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from ..errors import InputError
from .archives import unpacked
from .assembly import assemble
from .decoding import from_file
from .download import download
from .faces import Faces
from .files import existing, images_among, listing
from .samples import Options, Sample, SizeOption

ORL_URL = "https://www.cl.cam.ac.uk/research/dtg/attarchive/pub/data/att_faces.zip"
ORL_PIXELS = "2e4844a9f4fa4397058f69d6208047170f2e9d399cda18b55c1e8d28f0a83431"


class DatasetMissing(InputError):
    """A named set is not on this machine. The message says how to get it and where to put it."""


def orl(
    *,
    path: str | None = None,
    size: SizeOption = (60, 60),
    standardize: bool = True,
    crop: bool = False,
    duplicates: str = "drop",
    no_face: str = "refuse",
) -> Faces:
    """The ORL (AT&T) faces, downloaded once if they are not on this machine."""
    options = Options(size, standardize, crop, duplicates, no_face)
    home = Path(os.environ.get("SWEEP_DATA") or user_cache_path("sweep"), "orl")
    if path is None and not home.exists():
        home = user_cache_path("sweep") / "orl.zip"
        if not home.exists():
            try:
                download(ORL_URL, home, _verify)
            except InputError as error:
                raise DatasetMissing(f"{error}; get ORL and set dataset.path") from None
    with unpacked(existing(path or home)) as folder:
        files = images_among(listing(folder))
        return assemble((Sample(name, f.parent.name, f) for name, f in files.items()), options)


def _verify(archive: Path) -> None:
    with unpacked(archive) as folder:
        pixels = np.array([from_file(f)[0] for f in images_among(listing(folder)).values()])
    if sha256(np.rint(255 * pixels).astype(np.uint8).tobytes()).hexdigest() != ORL_PIXELS:
        raise InputError("wrong pixels")
