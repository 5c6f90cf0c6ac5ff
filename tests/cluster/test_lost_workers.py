"""A task that takes its worker down fails its own cell, and no other."""

import shutil
from pathlib import Path

import psutil
import pytest

from driving import SMALL

pytestmark = pytest.mark.slow

JOB = [*SMALL, "--config-dir=conf", "tune=flat", "tune.trials=4", "-m"]


@pytest.fixture(autouse=True)
def own_methods(tmp_path):
    shutil.copytree(Path(__file__).with_name("own_methods"), tmp_path, dirs_exist_ok=True)


def reasons(workspace):
    return workspace.table("results").set_index("classifier")["reason"].to_dict()


def test_a_crash_spares_the_cell_that_shared_its_task(workspace):
    workspace.run(*JOB, "classifier=crashing,knn", "ray.cpus=1", status=1)

    found = reasons(workspace)
    assert found["crashing"].startswith("its worker died")
    assert found["knn"] == ""


def test_a_task_that_fills_the_memory_spares_the_other_cell(workspace):
    memory = psutil.virtual_memory()
    if memory.available < 10e9:
        pytest.skip("needs 10 GB of free memory")
    # Ray steps in once 2.5 GB more are in use than now, of which the sweep itself takes about one.
    threshold = 1 - (memory.available - 2.5e9) / memory.total
    limit = {"RAY_memory_usage_threshold": str(threshold), "RAY_min_memory_free_bytes": "-1"}

    workspace.run(*JOB, "classifier=greedy,knn", "ray.cpus=2", status=1, **limit)

    assert reasons(workspace) == {"greedy": "it ran out of memory", "knn": ""}
