import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("SWEEP_DATA")
    if not folder or not Path(folder, "orl").is_dir():
        pytest.skip("needs real faces: set SWEEP_DATA to a folder that holds orl/, yale/ and mat/")
    return Path(folder).resolve()


@pytest.fixture
def workspace(tmp_path):
    from driving import Workspace

    workspace = Workspace(tmp_path / "home")
    yield workspace
    for driver in workspace.started:  # left running by a test that failed
        driver.kill()
