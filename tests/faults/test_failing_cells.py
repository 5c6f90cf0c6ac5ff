"""A cell that goes wrong fails alone, with its reason, and a rerun tries it again."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import sweep
from driving import SMALL

PLUGINS = Path(__file__).with_name("plugins")
JOB = [*SMALL, "protocol=first", "protocol.train=3", "classifier=knn,troubled", "-m"]
REASONS = {
    "raises": "RuntimeError: the method is broken",
    "undefined": "NaN",
    "allocates": "out of memory",
    "crashes": "worker",
}


@pytest.fixture
def trouble(tmp_path):
    (tmp_path / "trouble").touch()
    return tmp_path / "trouble"


@pytest.fixture
def run(workspace, trouble, tmp_path):
    plugins = shutil.copytree(PLUGINS, tmp_path / "plugins")

    def run(*arguments, **more):
        variables = {"PYTHONPATH": str(plugins), "TROUBLE": str(trouble)}
        workspace.run(*JOB, "--config-dir", plugins, *arguments, **variables, **more)
        results = workspace.table("results")
        names = [json.loads(v)["classifier.trouble"] if v else None for v in results.variant]
        return results.set_index(results.classifier.where(results.variant == "", names))

    return run


@pytest.mark.slow
def test_each_kind_of_failure(workspace, run, trouble):
    job = [f"classifier.trouble=sometimes,{','.join(REASONS)}", "tune.trials=6"]
    results = run(*job, "projection.energy=0.9", status=1)

    assert list(results.status) == ["ok", "ok"] + ["failed"] * len(REASONS)
    for name, reason in REASONS.items():
        assert reason in results.reason[name]
        assert results.accuracy[name] == ""
        assert workspace.client().get_run(results.run_id[name]).info.status == "FAILED"
    assert json.loads(results.params["sometimes"]) == {"classifier.size": 1}
    (trials,) = (t for n, t in workspace.studies().items() if "sometimes" in n and "final" in n)
    assert {(state, params["classifier.size"]) for state, params, _ in trials} == {
        ("COMPLETE", 1),
        ("FAIL", 2),
    }

    trouble.unlink()
    retried = run(*job, "projection.energy=0.9")

    assert set(retried.status) == {"ok"}
    assert list(retried.run_id) == list(results.run_id)
    parents, children = workspace.runs()
    assert (len(parents), len(children)) == (len(results), 6 * len(results))
    assert {run.info.status for run in parents} == {"FINISHED"}


@pytest.mark.slow
def test_editing_a_method_computes_its_cells_again_and_no_others(run, trouble, tmp_path):
    trouble.unlink()
    before = run("tune=none")
    source = tmp_path / "plugins" / "likeness.py"  # which the method's module imports
    source.write_text(source.read_text().replace("return X.", "return -X."))
    after = run("tune=none")
    assert after.loc["knn"].equals(before.loc["knn"])
    assert after.accuracy["troubled"] < before.accuracy["troubled"]

    with pytest.raises(sweep.InputError, match="name the folder"):
        sweep.load_model(before.model["troubled"])
    with pytest.raises(sweep.InputError, match="name the folder"):
        sweep.load_model(before.model["troubled"], code=tmp_path / "home")
    model = sweep.load_model(before.model["troubled"], code=PLUGINS)
    assert type(model.classifier).__name__ == "Troubled"
    assert model.predict(np.eye(20, 16)[None])[0] in model.people
