import sys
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


@pytest.fixture
def fit_log(tmp_path_factory, monkeypatch):
    """The folder in which `rogues.Logged` leaves a file for each fit."""
    folder = tmp_path_factory.mktemp("fits")
    monkeypatch.setenv("FIT_LOG", str(folder))
    return folder


@pytest.fixture
def bench(monkeypatch):
    """The real command, with the tests' fakes as plugins, as the start of an argument list."""
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent))
    Path("fake_plugins.py").write_text(
        "import rigbench\nfrom fakes import Centroid, Tones\nfrom rogues import Logged, Raises\n"
        "@rigbench.hookimpl\ndef register_datasets(register): register('tones', Tones)\n"
        "@rigbench.hookimpl\ndef register_methods(register):\n"
        "    register('centroid', Centroid); register('logged', Logged); register('raises', Raises)\n"
    )
    return [str(Path(sys.executable).with_name("bench")), "run", "--plugin", "fake_plugins.py", "-d", "tones"]
