"""What the peers on Ray have in common: one Ray for all studies, with the job in its store."""

import sys
from functools import cache
from pathlib import Path

import ray
from job import accuracy


@cache
def shared(job):
    """Start Ray, and give a reference to the job."""
    if not (Path.home() / "ray_bootstrap_config.yaml").exists():
        sys.exit("Ray would call cloud metadata services. Run this through benchmarks/sweeps.py.")
    ray.init(address="local", include_dashboard=False, log_to_driver=False)
    return ray.put(job)


def cores():
    return int(ray.cluster_resources()["CPU"])


remote_accuracy = ray.remote(accuracy)


def scores(job, cell, params, splits):
    if len(splits) == 1:  # not worth waiting for a worker
        return [accuracy(job, cell, params, splits)]
    reference = shared(job)
    return ray.get([remote_accuracy.remote(reference, cell, params, [each]) for each in splits])
