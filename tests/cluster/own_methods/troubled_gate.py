"""A second module of the user's. It lets a test see a node at work, and hold it there."""

import os
import time
from pathlib import Path


def pass_gate():
    """On a node with a GATE folder: note the task's GPUs there, and wait while it has `hold`."""
    if folder := os.environ.get("GATE"):
        import ray

        with Path(folder, "passed").open("a") as passed:
            print(ray.get_runtime_context().get_assigned_resources().get("GPU", 0), file=passed)
        while Path(folder, "hold").exists():
            time.sleep(0.1)
