import os
import tempfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]


@pytest.fixture(autouse=True)
def scratch(tmp_path_factory, monkeypatch):
    """Give each test the binary of `make build`, and check that it leaves no folder behind."""
    if "TOPOHOST_BINARY" not in os.environ:
        monkeypatch.setenv("TOPOHOST_BINARY", str(ROOT / ".build/topohost"))
    folder = tmp_path_factory.mktemp("scratch")
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    yield folder
    assert list(folder.iterdir()) == []


@pytest.fixture
def examples():
    return ROOT / "examples"
