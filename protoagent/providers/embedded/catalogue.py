"""The short list of embedded models that is offered when none is configured."""

from dataclasses import dataclass

from protoagent.providers.embedded import machine
from protoagent.providers.embedded.models import is_downloaded

_GB = 10**9


@dataclass(frozen=True)
class Listing:
    name: str
    summary: str
    download_gb: float
    memory_gb: int
    """The least memory for the model, its window, and the user's other programs."""

    @property
    def spec(self) -> str:
        return f"embedded/{self.name}"

    @property
    def downloaded(self) -> bool:
        return is_downloaded(self.name)


# Strongest first. All are under the Apache licence, ungated, and answer without thinking first.
CATALOGUE = (
    Listing(
        "unsloth/Qwen3-Coder-30B-A3B-Instruct-GGUF:Q4_K_M",
        "the strongest; works across files, and runs 3B parameters at a time",
        download_gb=18.6,
        memory_gb=30,
    ),
    Listing(
        "Qwen/Qwen2.5-Coder-7B-Instruct-GGUF:Q4_K_M",
        "trained for code; best with a GPU or Apple silicon",
        download_gb=4.7,
        memory_gb=12,
    ),
    Listing(
        "unsloth/Qwen3-4B-Instruct-2507-GGUF:Q4_K_M",
        "good at code for its size, and usable without a GPU",
        download_gb=2.5,
        memory_gb=7,
    ),
    Listing(
        "HuggingFaceTB/SmolLM2-1.7B-Instruct",
        "the smallest; edits one function at a time",
        download_gb=3.4,
        memory_gb=4,
    ),
)
# What a modest laptop has, for a system that does not tell.
_ASSUMED_MEMORY = 8 * _GB


def shortlist(memory: int | None = None) -> list[Listing]:
    """The models that suit the memory (this machine's by default): recommended first."""
    memory = memory or machine.memory() or _ASSUMED_MEMORY
    fitting = [listing for listing in CATALOGUE if listing.memory_gb * _GB <= memory]
    return fitting or [CATALOGUE[-1]]
