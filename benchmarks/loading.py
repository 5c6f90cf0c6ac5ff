"""Whether loading takes time and memory in proportion to the number of images.

    python benchmarks/loading.py            # 2,400 against 24,000
    python benchmarks/loading.py 500 5000

Generated faces are saved at ORL's size, 60 a person, and loaded at 60x60 with dataset=custom. Each
load is a new process. Time and peak memory are counted from after the imports; the files are in
the system's disk cache. Memory is read from /proc, so this runs on Linux.
"""

import argparse
import os
import shutil
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
from PIL import Image

from sweep.core.data import custom, demo

EACH = 60
FORMS = {"folder": "faces", "zip": "faces.zip", "csv": "faces.csv", "npz": "faces.npz"}


def write(root: Path, count: int) -> None:
    faces = demo(people=count // EACH, images=EACH, size=[112, 92], standardize=False)
    images = np.array([np.rint(255 * image.clip(0, 1)).astype(np.uint8) for image in faces.images])
    rows = ["path,label"]
    for name, image in zip(faces.names, images, strict=True):
        (path := root / "faces" / f"{name}.pgm").parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(path)
        rows.append(f"faces/{name}.pgm,{path.parent.name}")
    (root / "faces.csv").write_text("\n".join(rows))
    shutil.make_archive(str(root / "faces"), "zip", root / "faces")
    np.savez(root / "faces.npz", images=images, labels=faces.labels)


def megabytes(field: str) -> float:
    status = dict(line.split(":") for line in Path("/proc/self/status").read_text().splitlines())
    return int(status[field].split()[0]) * 1024 / 1e6


def load(path: Path, cache: Path, count: int) -> tuple[float, float]:
    os.environ["XDG_CACHE_HOME"] = str(cache)
    before, start = megabytes("VmRSS"), perf_counter()
    faces = custom(path=path, size=[60, 60])
    seconds = perf_counter() - start
    assert len(faces.images) == count, faces.summary()
    return seconds, megabytes("VmHWM") - before


def measure(path: Path, count: int) -> tuple[float, float, float]:
    """Seconds and peak megabytes of a first load, and seconds of the next."""
    with TemporaryDirectory() as cache, get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        first, again = (pool.apply(load, (path, Path(cache), count)) for _ in range(2))
    return *first, again[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("counts", type=int, nargs="*", default=[2400, 24000])
    parser.add_argument("--forms", nargs="+", choices=FORMS, default=list(FORMS))
    parser.add_argument("--repeats", type=int, default=1, help="the median is printed")
    arguments = parser.parse_args()
    print("| Form | Images | First load, s | Peak memory, MB | Cached, s |\n|---|---|---|---|---|")
    for count in (count // EACH * EACH for count in arguments.counts):
        with TemporaryDirectory() as root:
            write(Path(root), count)
            for form in arguments.forms:
                runs = [measure(Path(root, FORMS[form]), count) for _ in range(arguments.repeats)]
                seconds, peak, again = map(median, zip(*runs, strict=True))
                print(
                    f"| {form} | {count:,} | {seconds:.2f} | {peak:.0f} | {again:.2f} |", flush=True
                )


if __name__ == "__main__":
    main()
