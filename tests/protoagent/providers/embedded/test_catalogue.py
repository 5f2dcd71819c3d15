import os

import pytest

from protoagent.providers.embedded import machine
from protoagent.providers.embedded.catalogue import fitting
from protoagent.providers.embedded.machine import Accelerator

GIB = 2**30


@pytest.mark.parametrize(
    ("memory", "gpu", "recommended"),
    [
        (2, None, "SmolLM2"),
        (7.6, None, "4B"),
        (15.5, None, "9B"),
        (16, Accelerator(10 * GIB), "9B"),
        (7.6, Accelerator(12 * GIB), "9B"),
        (64, None, "26B-A4B"),
        (64, Accelerator(24 * GIB), "27B"),
        (64, Accelerator(24 * GIB, usable=False), "26B-A4B"),
    ],
)
def test_the_strongest_model_that_runs_well_comes_first(memory, gpu, recommended):
    entries = fitting(int(memory * GIB), gpu)
    assert recommended in entries[0].name
    assert ("CUDA" in entries[0].summary) == bool(gpu and not gpu.usable)
    assert entries[-1].spec == "embedded/HuggingFaceTB/SmolLM2-1.7B-Instruct"


def test_each_entry_says_whether_it_was_run_and_whether_it_will_be_slow():
    first, *_, last = fitting(16 * GIB, None)
    assert ("not run" in first.summary, "not run" in last.summary) == (True, False)
    assert "slow" in first.summary
    assert "slow" not in fitting(16 * GIB, Accelerator(10 * GIB))[0].summary


def test_the_list_knows_what_is_downloaded(cache):
    snapshot = cache / "hub/models--unsloth--Qwen3.5-9B-GGUF/snapshots/abc"
    snapshot.mkdir(parents=True)
    (snapshot / "Qwen3.5-9B-Q4_K_M.gguf").touch()
    ready = [entry.name for entry in fitting(64 * GIB, None) if entry.downloaded]
    assert ready == ["unsloth/Qwen3.5-9B-GGUF:Q4_K_M"]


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
