import os

import pytest

from protoagent.providers.embedded import machine
from protoagent.providers.embedded.catalogue import CATALOGUE, shortlist

GIB = 2**30


@pytest.mark.parametrize(
    ("memory", "recommended"), [(2, "SmolLM2"), (7.6, "4B"), (15.5, "Coder-7B"), (31, "Coder-30B")]
)
def test_the_strongest_model_that_fits_comes_first_and_the_smallest_last(memory, recommended):
    listings = shortlist(int(memory * GIB))
    assert recommended in listings[0].name
    assert listings[-1].spec == "embedded/HuggingFaceTB/SmolLM2-1.7B-Instruct"


def test_the_list_knows_what_is_downloaded(cache):
    snapshot = cache / "hub/models--Qwen--Qwen2.5-Coder-7B-Instruct-GGUF/snapshots/abc"
    snapshot.mkdir(parents=True)
    (snapshot / "qwen2.5-coder-7b-instruct-q4_k_m.gguf").touch()
    assert [listing.downloaded for listing in CATALOGUE] == [False, True, False, False]


def test_a_containers_limits_count(tmp_path):
    (tmp_path / "memory.max").write_text(f"{GIB}\n")
    (tmp_path / "cpu.max").write_text("150000 100000\n")
    assert machine.memory(tmp_path) == GIB
    assert machine.cpu_allowance(tmp_path) == (1 if os.cpu_count() > 1 else None)


def test_a_container_without_limits_has_the_whole_machine(tmp_path):
    (tmp_path / "memory.max").write_text("max\n")
    (tmp_path / "cpu.max").write_text("max 100000\n")
    assert machine.memory(tmp_path) == machine.memory(tmp_path / "none") > GIB
    assert machine.cpu_allowance(tmp_path) == machine.cpu_allowance(tmp_path / "none")
