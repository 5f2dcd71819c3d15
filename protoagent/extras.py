"""The optional extras: whether one is installed, and how to install it."""

import shlex
import sys
from importlib.util import find_spec

EXTRAS = {"embedded": ("xllamacpp", "huggingface_hub", "gguf"), "mcp": ("mcp",)}


def missing_extra(extra: str) -> str | None:
    """None if the extra is installed. Otherwise a sentence with the command that installs it."""
    if all(map(find_spec, EXTRAS[extra])):
        return None
    # The packages are named one by one: ProtoAgent itself is on no index that pip would search.
    from importlib.metadata import requires

    requirements = (line.partition(";") for line in requires("protoagent") or [])
    packages = [package.strip() for package, _, marker in requirements if extra in marker]
    command = shlex.join([sys.executable, "-m", "pip", "install", *packages])
    return f"The `{extra}` extra is not installed. Add it with: {command}"
