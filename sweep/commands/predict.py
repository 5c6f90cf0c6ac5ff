"""`predict MODEL IMAGE...`: a line for each image, with its path, a tab and the person."""

from argparse import Namespace

import numpy as np

from ..core.data import image_files
from ..core.errors import InputError
from ..core.model import load_model
from ..messages import complain
from . import BAD_INPUT, DONE

BATCH = 256


def main(arguments: Namespace) -> int:
    if len(arguments.words) < 2:
        raise InputError(
            "predict takes a model, from the `model` column of results.csv, and image files or "
            "folders: python -m sweep predict MODEL IMAGE..."
        )
    model = load_model(arguments.words[0], arguments.code)
    paths = [file for word in arguments.words[1:] for file in image_files(word)]
    if model.generated:
        complain("note: this model was trained on generated faces")
    status = DONE
    for start in range(0, len(paths), BATCH):
        images = []
        for path in paths[start : start + BATCH]:
            try:
                images.append((path, model.preprocessing.read([path])))
            except InputError as error:  # one bad photo does not cost the rest their answers
                complain(f"error: {error}")
                status = BAD_INPUT
        if images:
            people = model.predict_preprocessed(np.concatenate([image for _, image in images]))
            for (path, _), person in zip(images, people, strict=True):
                print(f"{path}\t{person}", flush=True)
    return status
