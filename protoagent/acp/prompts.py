"""A prompt's blocks as a request and its images. An attached file becomes an `@` tag."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from acp import schema

from agents.core.errors import ConfigError
from agents.core.messages import ImageBlock
from agents.patterns import regex
from agents.workspace.text import plain
from context_loom import Loom
from context_loom.sources import read_text
from protoagent.services.display import fenced
from protoagent.services.images import MAX_BYTES, MOST_IMAGES

LONGEST_PROMPT = 2_000_000
_LINES = regex(r"L?(\d{1,9})(?:[:-]L?(\d{1,9}))?")


def read_prompt(blocks: Sequence[object], loom: Loom) -> tuple[str, list[ImageBlock]]:
    text, pasted, images = "", [], []
    for block in blocks:
        part = block.resource if isinstance(block, schema.EmbeddedResourceContentBlock) else block
        words = ""
        match part:
            case schema.TextContentBlock():
                words = part.text
            case schema.ImageContentBlock() | schema.BlobResourceContents() if _is_secret(
                part.uri or "", loom
            ):
                raise ConfigError(f"{part.uri} is one of your secret files, so nothing was sent.")
            case schema.ImageContentBlock():
                images.append(_image(part.data, part.mime_type))
            case schema.BlobResourceContents(mime_type=str(kind)) if kind.startswith("image/"):
                images.append(_image(part.blob, kind))
            case schema.ResourceContentBlock() | schema.BlobResourceContents():
                words = _name(part.uri, loom)
            case schema.TextResourceContents():
                words = _name(part.uri, loom)
                pasted += [fenced(part.text)] * _must_be_pasted(part, loom)
            case _:
                raise ConfigError("Only text, files and images can be attached.")
        text += " " * bool(text[-1:].strip() and words[:1].strip()) + words
    request = "\n\n".join([text, *pasted]).strip()
    if len(request) > LONGEST_PROMPT or len(images) > MOST_IMAGES:
        raise ConfigError(f"Send at most {LONGEST_PROMPT:,} characters and {MOST_IMAGES} images.")
    if not (request or images):
        raise ConfigError("The message is empty. Say what to do.")
    return request or "What does the image show?", images


def _image(data: str, kind: str) -> ImageBlock:
    if len(data) * 3 // 4 > MAX_BYTES:
        raise ConfigError(f"The image is over {MAX_BYTES // 10**6} MB. Crop it or scale it down.")
    return ImageBlock(data=data, mime_type=kind)


def _file(uri: str) -> Path | None:
    if not uri.startswith(("file:", "/")):
        return None
    file = Path(uri if uri.startswith("/") else url2pathname(urlsplit(uri).path))
    # The folders may be reached through a link, as /tmp is on macOS.
    return Path(os.path.realpath(file.parent), file.name)


def _name(uri: str, loom: Loom) -> str:
    file = _file(uri)
    if file is None or not file.is_relative_to(loom.root):
        return str(file or uri)
    path = file.relative_to(loom.root).as_posix()
    tag = f"@{path}" if re.fullmatch(r"[\w./-]+", path) else f'@"{path}"'
    lines = _LINES.fullmatch(uri.partition("#")[2])
    return f"{tag}:{lines[1]}-{lines[2] or lines[1]}" if lines else tag


def _is_secret(uri: str, loom: Loom) -> bool:
    """Under its own name, or that of the file which it links to."""
    names = (file, file.resolve()) if (file := _file(uri)) else ()
    return any(loom.secrets.closes(loom.root, os.path.relpath(name, loom.root)) for name in names)


def _must_be_pasted(resource: schema.TextResourceContents, loom: Loom) -> bool:
    """Whether the tag alone would not bring this text. A secret file's is never sent."""
    file = _file(resource.uri)
    if file is None or _is_secret(resource.uri, loom):
        return file is None
    in_project = file.is_relative_to(loom.root) and file.is_file()
    return not in_project or plain(resource.text) not in plain(read_text(file) or "")
