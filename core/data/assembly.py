"""From the samples that a reader found to `Faces`: order, size, preprocessing, duplicates."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from pathlib import Path

import numpy as np

from ..errors import InputError
from .cropping import FACE_SIZE
from .decoding import Pixels, Size, as_pixels, size_of_file, white_of
from .duplicates import near_duplicates, settle_copies
from .faces import Faces
from .files import counted, natural, some
from .preprocessing import Preprocessing
from .samples import Options, Sample

MOST_TOTAL_PIXELS = 1_000_000_000  # at the working size: 4 GB
AUTO_SIDE = 128  # the longest side of size=auto

_SURVEYED = 200  # images looked at to find the commonest size
_WORTH_THREADS = 250_000  # pixels an image


def assemble(samples: Iterable[Sample], options: Options) -> Faces:
    ordered = sorted(samples, key=lambda s: (natural(s.person), natural(s.sorts_as or s.name)))
    _check_people(ordered)
    own = _commonest_size(ordered)
    size = _working_size(own, options)
    check_total(len(ordered), size)
    preprocessing = Preprocessing(size, options.standardize, options.crop, _white(ordered))
    threads = options.crop or own[0] * own[1] > _WORTH_THREADS
    images, fingerprints, sizes, found = _preprocess(ordered, preprocessing, threads)

    stays, copies = settle_copies(ordered, fingerprints, options.duplicates == "drop")
    notes = _size_notes(sizes, preprocessing) + copies
    if faceless := [ordered[i] for i in np.flatnonzero(stays & ~np.array(found))]:
        if options.no_face == "refuse":
            raise InputError(
                f"no face found in {some(sample.where for sample in faceless)}; set "
                "dataset.no_face=drop to leave such images out, or dataset.crop=false"
            )
        names = some(sample.name for sample in faceless)
        notes.append(f"{counted(len(faceless), 'image')} with no face dropped ({names})")
        stays &= found

    everyone = _codes(sample.person for sample in ordered)
    positions = np.arange(len(ordered)) - np.searchsorted(everyone, everyone)
    kept = [ordered[i] for i in np.flatnonzero(stays)]
    _check_people(kept)
    images = _compact(images, np.flatnonzero(stays))
    if len(blank := np.flatnonzero(np.ptp(images, axis=(1, 2)) < 1e-6)):
        notes.append(f"{counted(len(blank), 'blank image')} ({some(kept[i].name for i in blank)})")
    return Faces(
        images=images,
        labels=_codes(sample.person for sample in kept),
        people=list(dict.fromkeys(sample.person for sample in kept)),
        names=[sample.name for sample in kept],
        positions=positions[stays],
        preprocessing=preprocessing,
        groups=None if kept[0].group is None else _codes(sample.group for sample in kept),
        probes=None if kept[0].probe is None else np.array([sample.probe for sample in kept]),
        notes=tuple(notes),
        near_duplicates=near_duplicates(images),
    )


def check_total(count: int, size: Size) -> None:
    if count * size[0] * size[1] > MOST_TOTAL_PIXELS:
        raise InputError(
            f"{count:,} images of {size[0]}x{size[1]} are past the limit of "
            f"{MOST_TOTAL_PIXELS:,} pixels in all; set a smaller dataset.size, or use fewer images"
        )


def _check_people(samples: Sequence[Sample]) -> None:
    if not samples:
        raise InputError("there are no images to work on; give images of at least two people")
    if samples[0].person == samples[-1].person:
        raise InputError(
            f"every image is of one person, {samples[0].person}; "
            "recognition needs images of at least two people"
        )


def _commonest_size(samples: Sequence[Sample]) -> Size:
    """Of sizes that are equally common, the middle one."""
    count = min(len(samples), _SURVEYED)
    chosen = np.random.default_rng(0).choice(len(samples), count, replace=False)
    sizes = Counter(_size(samples[i]) for i in sorted(chosen))
    most = max(sizes.values())
    tied = sorted((h * w, h, w) for (h, w), times in sizes.items() if times == most)
    return tied[len(tied) // 2][1:]


def _size(sample: Sample) -> Size:
    if isinstance(sample.source, Path):
        return size_of_file(sample.source)
    if isinstance(sample.source, np.ndarray):
        height, width = as_pixels(sample.source, sample.name).shape[:2]
        return height, width
    return sample.source.height, sample.source.width


def _working_size(own: Size, options: Options) -> Size:
    if isinstance(options.size, list | tuple):
        return int(options.size[0]), int(options.size[1])
    height, width = FACE_SIZE if options.crop else own
    scale = min(1, AUTO_SIDE / max(height, width)) if options.size == "auto" else 1
    return max(1, round(height * scale)), max(1, round(width * scale))


def _white(samples: Sequence[Sample]) -> float | None:
    """One scale for all the arrays whose type does not give it, so that dark ones stay dark."""
    whites = (
        white_of(as_pixels(sample.source, sample.name))
        for sample in samples
        if isinstance(sample.source, np.ndarray) and sample.source.dtype not in ("u1", "u2")
    )
    return max(whites, default=None)


def _preprocess(
    samples: Sequence[Sample], preprocessing: Preprocessing, threads: bool
) -> tuple[Pixels, Sequence[bytes], Sequence[Size], Sequence[bool]]:
    """The images, and for each a hash of its pixels, its own size and whether it has a face."""
    images = np.zeros((len(samples), *preprocessing.size), np.float32)

    def one(i: int) -> tuple[bytes, Size, bool]:
        pixels, size = preprocessing.decode(samples[i].source, samples[i].name)
        fingerprint = sha256(repr(pixels.shape).encode())
        fingerprint.update(np.ascontiguousarray(pixels).data)
        if (image := preprocessing.finish(pixels)) is not None:
            images[i] = image
        return fingerprint.digest(), size, image is not None

    # The pool's map cancels what is left as soon as one image fails.
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
        results = (pool.map if threads else map)(one, range(len(samples)))
        fingerprints, sizes, found = zip(*results, strict=True)
    return images, fingerprints, sizes, found


def _size_notes(sizes: Sequence[Size], preprocessing: Preprocessing) -> list[str]:
    distinct = sorted(set(sizes), key=lambda size: (size[0] * size[1], size))
    if distinct == [preprocessing.size] and not preprocessing.crop:
        return []
    least, most = (f"{height}x{width}" for height, width in (distinct[0], distinct[-1]))
    origin = least if least == most else f"{len(distinct):,} mixed sizes ({least} to {most})"
    return [f"{'faces cropped' if preprocessing.crop else 'resized'} from {origin}"]


def _compact(images: Pixels, rows: Iterable[int]) -> Pixels:
    """images[rows] for ascending rows, without a second copy of the images."""
    count = 0
    for count, row in enumerate(rows, 1):
        if row != count - 1:
            images[count - 1] = images[row]
    return images[:count]


def _codes(values: Iterable[object]) -> np.ndarray[tuple[int], np.dtype[np.int64]]:
    """Number the values in order of first appearance."""
    codes: dict[object, int] = {}
    return np.fromiter((codes.setdefault(value, len(codes)) for value in values), np.int64)
