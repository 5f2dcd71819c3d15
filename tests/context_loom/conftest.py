import pytest
from support.projects import LIBRARY, write

from context_loom import Loom


@pytest.fixture
def root(tmp_path):
    folder = tmp_path / "project"
    folder.mkdir()
    return folder


@pytest.fixture
def loom_of(root):
    opened = []

    def open_with(files, index_dir=None, **options):
        opened.append(Loom(write(root, files), index_dir, **options))
        return opened[-1]

    yield open_with
    for loom in opened:
        loom.close()


@pytest.fixture
def loom(loom_of):
    return loom_of(LIBRARY)
