from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(autouse=True)
def own_folders(tmp_path_factory, monkeypatch):
    """Every test starts in an empty folder, with an empty cache and no downloaded data."""
    monkeypatch.setenv("RIGBENCH_CACHE", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.setenv("RIGBENCH_DATA", str(tmp_path_factory.mktemp("data")))
    monkeypatch.chdir(tmp_path_factory.mktemp("cwd"))


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the publishers' recordings are not in ../shared")
    return SHARED
