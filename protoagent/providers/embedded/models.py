"""Turn a model's name into a GGUF file on this machine."""

from collections.abc import Callable
from pathlib import Path

from protoagent.providers.embedded.child import spawn
from protoagent.providers.embedded.errors import ModelUnavailable
from protoagent.providers.embedded.sources import hub_cache, locate

ProgressCallback = Callable[[str, int, int], None]
"""Receives a label, the bytes done and the bytes in all (0 when that is unknown)."""

_HUB_VARIABLES = (
    *("HF_", "HUGGING", "SSL_CERT_", "REQUESTS_CA_BUNDLE"),
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"),
)


def is_downloaded(name: str) -> bool:
    """Whether the model can start with no download or conversion."""
    try:
        return locate(name).on_disk() is not None
    except (ModelUnavailable, OSError):
        return False


def downloaded() -> list[str]:
    """The hub's models that can start as they are."""
    folders = sorted(folder.name for folder in hub_cache().glob("models--*"))
    names = (name.removeprefix("models--").replace("--", "/", 1) for name in folders)
    return list(filter(is_downloaded, names))


async def resolve(name: str, progress: ProgressCallback | None = None) -> Path:
    """The model's GGUF file, downloaded and converted if need be. Once here, it needs no network.

    The name is a `.gguf` file, a folder, or `OWNER/REPO[:QUANT]` on the Hugging Face hub.
    """
    try:
        if path := locate(name).on_disk():
            return path
    except OSError as error:
        raise ModelUnavailable(f"Cannot read {error.filename}: {error.strerror}.") from error
    # A thread could not be stopped in the middle of a download. A process can.
    arguments = ["-m", f"{__package__}.fetch_process"]
    async with spawn(arguments, {"name": name}, inherit=_HUB_VARIABLES, grace=3) as child:
        while message := await child.receive():
            if "path" in message:
                return Path(message["path"])
            if "error" in message:
                raise ModelUnavailable(message["error"])
            if progress:
                progress(*message["progress"])
        raise ModelUnavailable(f"Could not prepare {name}. {await child.last_words()}")
