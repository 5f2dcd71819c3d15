import pytest


@pytest.fixture(autouse=True)
def no_coverage_in_checks(monkeypatch):
    """Coverage would follow a project's Python into the sandbox, fail to save, and print that."""
    monkeypatch.delenv("COVERAGE_PROCESS_CONFIG", raising=False)
