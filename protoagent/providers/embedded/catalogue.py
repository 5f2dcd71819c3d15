"""The short list of embedded models that is offered when none is configured."""

import tomllib
from dataclasses import dataclass, replace
from pathlib import Path

from protoagent.providers.embedded import machine
from protoagent.providers.embedded.models import is_downloaded

_GB = 10**9
# What a modest laptop has, for a system that does not tell.
_ASSUMED_MEMORY = 8 * _GB


@dataclass(frozen=True)
class CatalogueEntry:
    """catalogue.toml explains the fields."""

    name: str
    good_for: str
    download_gb: float
    memory_gb: int
    gpu_gb: int
    on_cpu: str = ""
    was_run: bool = False
    caveat: str = ""
    """What to expect on this machine."""

    @property
    def spec(self) -> str:
        return f"embedded/{self.name}"

    @property
    def downloaded(self) -> bool:
        return is_downloaded(self.name)

    @property
    def summary(self) -> str:
        tried = "run with ProtoAgent" if self.was_run else "not run with ProtoAgent yet"
        return "; ".join(filter(None, [self.good_for, self.caveat, tried]))


def shortlist() -> list[CatalogueEntry]:
    """The models that suit this machine, the recommended one first."""
    return fitting(machine.memory() or _ASSUMED_MEMORY, machine.accelerator())


def fitting(memory: int, gpu: machine.Accelerator | None) -> list[CatalogueEntry]:
    data = tomllib.loads(Path(__file__).with_name("catalogue.toml").read_text("utf-8"))
    catalogue = [CatalogueEntry(**fields) for fields in data["models"]]
    entries = []
    for entry in catalogue:
        if gpu and gpu.usable and entry.gpu_gb * _GB <= gpu.memory:
            entries.append(entry)
        elif entry.memory_gb * _GB <= memory and entry.on_cpu != "too slow":
            entries.append(replace(entry, caveat="slow on this CPU" if entry.on_cpu else ""))
    first, *others = entries or catalogue[-1:]
    if gpu and not gpu.usable:
        first = replace(first, caveat="your GPU needs xllamacpp's CUDA wheel, or Ollama")
    return [first, *others]
