"""The automatic face crop, around scikit-image's LBP cascade."""

import numpy as np
from PIL import Image

from .decoding import Pixels, Size

FACE_SIZE = (152, 126)  # a crop's own size, and so its proportions (Ergin et al. 2021)


def crop_face(pixels: Pixels, size: Size) -> Pixels | None:
    """The largest face, resampled to `size`. None if there is none."""
    from skimage.data import lbp_frontal_face_cascade_filename
    from skimage.feature import Cascade

    side = min(pixels.shape)
    found = Cascade(lbp_frontal_face_cascade_filename()).detect_multi_scale(
        pixels, 1.1, 1, (side // 5, side // 5), (side, side)
    )
    if not found:
        return None
    face = max(found, key=lambda box: box["width"])
    box = (face["c"], face["r"], face["c"] + face["width"], face["r"] + face["height"])
    return np.asarray(Image.fromarray(pixels).crop(box).resize(size[::-1]))
