"""The optional extras: whether one is installed, and how to install it."""

import shlex
import sys
from importlib.util import find_spec
from pathlib import Path

EXTRAS = {
    "embedded": ("xllamacpp", "huggingface_hub", "gguf"),
    "mcp": ("mcp",),
    "acp": ("acp",),
    "a2a": ("a2a", "sse_starlette", "uvicorn"),
}


def missing_extra(extra: str) -> str | None:
    """None if the extra is installed. Otherwise a sentence with the command that installs it."""
    if all(map(find_spec, EXTRAS[extra])):
        return None
    # The packages are named one by one: ProtoAgent itself is on no index that pip would search.
    from importlib.metadata import requires

    requirements = (line.partition(";") for line in requires("protoagent") or [])
    packages = [package.strip() for package, _, marker in requirements if extra in marker]
    command = shlex.join([*_installer(), *packages])
    return f"The extra protoagent[{extra}] is not installed. Add it with: {command}"


def _installer() -> list[str]:
    """The command that adds packages to this very environment."""
    environment = Path(sys.prefix)
    if (environment / "pipx_metadata.json").exists():
        return ["pipx", "inject", environment.name]
    if find_spec("pip"):
        return [sys.executable, "-m", "pip", "install"]
    # It is uv that makes environments without pip.
    return ["uv", "pip", "install", "--python", sys.executable]
