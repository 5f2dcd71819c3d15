"""What the user chose on the command line. None leaves the choice to the configuration."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from agents.frozen import frozen

if TYPE_CHECKING:
    from protoagent.extensions.mcp.specs import ServerSpec


@frozen
class Options:
    cwd: Path
    model: str | None = None
    base_url: str | None = None
    profile: str | None = None
    window: int | None = None
    approve: str | None = None
    expect: Literal["change", "answer"] | None = None
    checks: Sequence[str] = ()
    agent: str | None = None
    latest: bool = False
    session_id: str | None = None
    plan: bool = False
    max_dollars: float | None = None
    effort: str | None = None
    allow_read: Sequence[Path] = ()
    """Folders outside the project that agents may read without asking."""
    mcp_servers: Sequence["ServerSpec"] = ()
    """An editor's. Each takes the place of a configured one of its name."""
