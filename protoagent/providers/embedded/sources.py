"""What a model's name refers to, and where its GGUF file lies once it is on this machine."""

import hashlib
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from protoagent.providers.embedded.errors import ModelUnavailable

# The version changes whenever the converter's output does, so that models are converted afresh.
_CONVERTED_FILE = "v1-Q8_0.gguf"
_PREFERRED_QUANTS = ("Q4_K_M", "Q4_K_S", "Q4_0", "MXFP4", "Q5_K_M", "Q6_K", "Q8_0")
_SHARD = re.compile(r"-(\d{5})-of-(\d{5})(?=\.gguf$)", re.IGNORECASE)
_HUB_NAME = re.compile(
    r"(?:(?:https://)?(?:hf|huggingface)\.co/)?(?P<repo>\w[\w.-]*/\w[\w.-]*)"
    r"(?:/?|:(?P<quant>[\w.-]+)|/(?:(?:blob|resolve)/main/)?(?P<file>[\w./-]+\.gguf))",
    re.IGNORECASE | re.ASCII,
)


@dataclass(frozen=True)
class LocalModel:
    """A GGUF file, or a folder of GGUF or safetensors files."""

    path: Path

    @property
    def converted(self) -> Path:
        # Training again in the same folder must not bring back the old conversion.
        files = sorted(file for file in self.path.iterdir() if file.is_file())
        state = [(file, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
        digest = hashlib.sha256(repr(state).encode()).hexdigest()[:16]
        return _converted(f"local--{self.path.name}-{digest}")

    def on_disk(self) -> Path | None:
        if self.path.is_file():
            return self.path
        if any(self.path.glob("*.safetensors")):
            return self.converted if self.converted.is_file() else None
        return _complete_gguf(self.path, None)


@dataclass(frozen=True)
class HubModel:
    """A repository on the Hugging Face hub. `variant` is a quantisation or a file's name."""

    repo: str
    variant: str | None

    @property
    def converted(self) -> Path:
        return _converted(self.repo.replace("/", "--").lower())

    @property
    def accepts_conversion(self) -> bool:
        return (self.variant or "Q8_0").upper() == "Q8_0"

    def snapshots(self) -> list[Path]:
        """The repository's folders in the hub's cache, newest first."""
        name = f"models--{self.repo.replace('/', '--')}".lower()
        repos = [repo for repo in hub_cache().glob("models--*") if repo.name.lower() == name]
        folders = [folder for repo in repos for folder in repo.glob("snapshots/*")]
        return sorted(folders, key=lambda folder: folder.stat().st_mtime, reverse=True)

    def on_disk(self) -> Path | None:
        for snapshot in self.snapshots():
            if path := _complete_gguf(snapshot, self.variant):
                return path
        return self.converted if self.accepts_conversion and self.converted.is_file() else None


def locate(name: str) -> LocalModel | HubModel:
    # Path.expanduser raises for a user who does not exist.
    path = Path(os.path.expanduser(name))  # noqa: PTH111
    if name and os.path.exists(path):  # noqa: PTH110
        return LocalModel(path.absolute())
    if (hub := _HUB_NAME.fullmatch(name)) and not hub["repo"].lower().endswith(".gguf"):
        return HubModel(hub["repo"], hub["quant"] or hub["file"])
    raise ModelUnavailable(
        f"There is no file or folder {name!r}, and it is not a hub repository's name."
        " Write embedded/OWNER/REPO, embedded/OWNER/REPO:QUANT or embedded//full/path/model.gguf."
    )


def gguf_models(files: Iterable[str]) -> list[str]:
    """The first file of each language model among the files; projectors and the like are none."""
    models = [
        file
        for file in files
        if file.lower().endswith(".gguf")
        and not re.search("mmproj|imatrix\\.gguf", file, re.IGNORECASE)
        and file == shards(file)[0]
    ]
    return sorted(models, key=lambda file: (len(file), file))


def choose_gguf(files: Iterable[str], variant: str | None) -> str | None:
    """The model that the variant names or, with none named, the usual choice for a laptop."""
    models = gguf_models(files)
    for wanted in [variant] if variant else _PREFERRED_QUANTS:
        pattern = re.compile(rf"(^|[-./_]){re.escape(wanted)}($|[-./])", re.IGNORECASE)
        if found := next(filter(pattern.search, models), None):
            return found
    return models[0] if models and not variant else None


def shards(file: str) -> list[str]:
    """All the files of the model that this file belongs to."""
    if not (shard := _SHARD.search(file)):
        return [file]
    numbers = range(1, max(1, int(shard[2])) + 1)
    return [_SHARD.sub(f"-{number:05}-of-{shard[2]}", file) for number in numbers]


def hub_cache() -> Path:
    return _cache("HF_HUB_CACHE", "hub")


def assets_folder() -> Path:
    """What ProtoAgent derives from models is kept beside the hub's cache."""
    return _cache("HF_ASSETS_CACHE", "assets") / "protoagent"


def _converted(key: str) -> Path:
    return assets_folder() / key / "gguf" / _CONVERTED_FILE


def _cache(variable: str, folder: str) -> Path:
    # The hub's client is an optional extra, and the model list needs these places without it.
    home = os.getenv("HF_HOME") or Path(os.getenv("XDG_CACHE_HOME") or "~/.cache", "huggingface")
    return Path(os.getenv(variable) or Path(home, folder)).expanduser().absolute()


def _complete_gguf(folder: Path, variant: str | None) -> Path | None:
    found = [*folder.glob("*"), *folder.glob("*/*")]
    files = {str(PurePosixPath(file.relative_to(folder))) for file in found if file.is_file()}
    chosen = choose_gguf([file for file in files if files.issuperset(shards(file))], variant)
    return folder / chosen if chosen else None
