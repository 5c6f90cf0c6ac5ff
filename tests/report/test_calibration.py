"""A quick version of benchmarks/calibration.py. The bounds allow for its few experiments."""

import runpy
from pathlib import Path

import pytest

BENCHMARK = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "calibration.py"))
CASES = [
    ("loo_per_class", "lighting"),
    ("loo_per_class", "same lighting"),
    ("loo_per_class", "plain"),
    ("kfold", "learned metric"),
    ("kfold", "sessions"),
    ("loo", "plain"),
    ("random", "plain"),
    ("first", "learned metric"),
    ("given", "plain"),
    ("given", "bursts"),
]


@pytest.mark.parametrize(("protocol", "world"), CASES)
def test_errors_come_at_about_the_stated_rate(protocol, world):
    rates = BENCHMARK["calibrate"](BENCHMARK["WORLDS"][world], protocol, 100)
    assert rates.covered >= 0.92
    assert rates.gain_covered >= 0.89
    assert rates.false <= 0.08
    assert rates.false_holm <= 0.09
    if world in ("plain", "learned metric"):
        assert rates.found >= 0.4
