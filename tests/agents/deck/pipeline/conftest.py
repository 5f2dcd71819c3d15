import pytest
from support.pipeline import FILES, Bench


@pytest.fixture
def bench(tmp_path):
    bench = Bench(tmp_path / "project")
    bench.write(FILES)
    return bench
