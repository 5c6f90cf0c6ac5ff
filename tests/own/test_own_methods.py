"""A user's own folder of methods, through the command line."""

import json
import subprocess
import sys

import pytest

from driving import SMALL, SWEEP, environment, without_ray

NEAREST = """
import numpy as np

class Nearest:
    def __init__(self, metric="plain", power=2, floor=0.0):
        self.metric, self.power, self.floor = metric, power, floor

    def fit(self, X, y):
        self.means = np.array([X[y == code].mean(axis=0) for code in np.unique(y)])
        return self

    def predict(self, X):
        from methods.gaps import gaps

        return (gaps(X, self.means).clip(self.floor) ** self.power).sum(axis=2).argmin(axis=1)

def unsavable():
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer

    return make_pipeline(FunctionTransformer(lambda X: X), Nearest())
"""
FILES = {
    "methods/nearest.py": NEAREST,
    "methods/gaps.py": "def gaps(X, means):\n    return abs(X[:, None] - means)\n",
    "random.py": "raise SystemExit('this hid a library')",
    "conf/classifier/nearest.yaml": """
_target_: methods.nearest.Nearest
search:
  metric: [plain, floored]
  power: {low: 1, high: 5, step: 2}
  floor: {low: 1.0e-4, high: 0.1, log: true, when: {metric: floored}}
about: {title: The nearest mean, citation: Folklore}
""",
    "conf/classifier/unsavable.yaml": "_target_: methods.nearest.unsavable",
    "conf/classifier/ridge.yaml": "_target_: sklearn.linear_model.RidgeClassifier",
}


@pytest.fixture
def own(tmp_path):
    for name, text in FILES.items():
        (file := tmp_path / "my folder" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    return tmp_path / "my folder"


@pytest.mark.slow
def test_they_are_tuned_tracked_stored_and_computed_again_when_edited(own, workspace, tmp_path):
    job = [*SMALL, "--config-dir", own / "conf", "classifier=nearest,unsavable,ridge,knn", "-m"]
    job += ["projection.energy=0.9", "protocol=first", "protocol.train=3", "tune.trials=12"]

    def results(**variables):
        workspace.run(*job, **variables)
        return workspace.table("results").set_index("classifier")

    before = results()

    assert set(before.status) == {"ok"} and before.accuracy.min() > 0.5
    assert not before.model["unsavable"] and "no model was saved" in before.reason["unsavable"]
    assert {run.info.run_id for run in workspace.runs()[0]} == set(before.run_id)
    assert "2dpca + nearest" in (workspace.out / "report.html").read_text(encoding="utf-8")
    (trials,) = (t for n, t in workspace.studies().items() if "nearest" in n and "final" in n)
    tried = [params for _, params, _ in trials]
    assert {params["classifier.power"] for params in tried} == {1, 3, 5}
    assert {(p["classifier.metric"], "classifier.floor" in p) for p in tried} == {
        ("plain", False),
        ("floored", True),
    }
    assert results(**without_ray(tmp_path / "no")).equals(before)

    gaps = own / "methods" / "gaps.py"  # which `predict` alone imports
    gaps.write_text(
        gaps.read_text().replace("abs(X[:, None] - means)", "1 / abs(X[:, None] - means)")
    )
    after = results()
    assert after.accuracy["nearest"] < before.accuracy["nearest"]
    same = ["run_id", "model", "train_ms_per_image"]
    assert after.loc[["ridge", "knn"], same].equals(before.loc[["ridge", "knn"], same])


def test_list_shows_them(own):
    listed = subprocess.check_output([*SWEEP, "list", "--config-dir", own / "conf"], text=True)
    for words in ("The nearest mean", "power 1 to 5 by 2", "logarithmic", "when", "Folklore"):
        assert words in listed


@pytest.mark.parametrize(
    ("yaml", "message"),
    [
        ("_target_: absent.Thing", "No module named 'absent'; put its file in"),
        ("_target_: methods.nearest.Farthest", "has no attribute 'Farthest'"),
        (
            "_target_: methods.faulty.Thing",
            "NameError: name 'oops' is not defined (faulty.py, line",
        ),
        ("_target_: random.Thing", "random.py is hidden by another module"),
        ("_target_: sklearn.decomposition.PCA", "PCA has no predict method"),
        ("_target_: sklearn.svm.SVC\nkernal: rbf", "unexpected keyword argument 'kernal'"),
        ("_target_: sklearn.svm.SVC\nsearch: {C: [-1.0, 1.0]}", "'C' parameter of SVC must be"),
        ("_target_: sklearn.svm.SVC\nsearch: {c: [1.0]}", "cannot search classifier.c"),
        ("_target_: sklearn.svm.SVC\nsearch: [C]", "under search in classifier/bad.yaml"),
        ("target: sklearn.svm.SVC", "needs a line such as `_target_"),
        ("_target_: [", "bad.yaml"),
    ],
)
@pytest.mark.slow
def test_a_mistake_is_refused_before_anything_runs(own, workspace, yaml, message):
    (own / "conf" / "classifier" / "bad.yaml").write_text(yaml)
    (own / "methods" / "faulty.py").write_text("oops")
    refused = workspace.run("--config-dir", own / "conf", "classifier=bad", "-m", status=2)
    assert message in refused.stderr and "Traceback" not in refused.stderr


def test_a_cluster_is_sent_what_they_import_and_no_library(own):
    code = f"""
import json, pathlib
from sweep.own_code import make_importable
from sweep.workers.shipping import OWN, code_of
make_importable("methods.nearest.Nearest", pathlib.Path({str(own)!r}))
sent = code_of(["methods.nearest.Nearest", "sklearn.svm.SVC", "scipy.stats.gaussian_kde"])
print(json.dumps({{name: path for name, path in sent.items() if name not in OWN}}))
"""
    sent = subprocess.check_output([sys.executable, "-c", code], env=environment())
    assert json.loads(sent) == {"methods": str(own / "methods")}
