"""The images that a request names, by an `@` tag or by a whole path such as a drop pastes."""

import base64
import os
import re
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from string import ascii_uppercase
from urllib.parse import unquote

from agents.core.errors import ConfigError, ToolError
from agents.core.messages import ImageBlock
from agents.core.model import ModelInfo
from agents.core.state import RunState
from agents.deck.attachments import Attachment
from agents.deck.request.reading import may_want_a_change
from agents.frozen import frozen
from agents.patterns import regex
from agents.workspace.paths import resolve
from context_loom import Loom
from protoagent.settings.files import read_start

MAX_BYTES = 10_000_000
MOST_IMAGES = 20
_MOST_CANDIDATES = 200
_OTHER_PROFILE = "Ask about it first, or use --profile large."

_SUFFIX = r"\.(?:png|jpe?g|gif|webp|heic|heif|bmp|tiff?|avif)"
_WHOLE = r"(?:/|~/|file:///)"
_NAMED = regex(
    rf"""^```(?s:.*?)^```   # Pasted output is not searched.
    | (?<![^\s(\[]) (?:
        (?: @ (?P<mark>["'`]) | (?P<quote>["']) (?={_WHOLE}) )
            (?P<quoted>[^\n"`]{{1,1000}}?{_SUFFIX}) (?(mark)(?P=mark)|(?P=quote))
        | (?P<spaced> (?<![^\n]) {_WHOLE} [^\n\\]{{1,1000}}?{_SUFFIX}) (?![\w/]|\.\w)
        | (?: @ | (?={_WHOLE}) ) (?P<bare>(?:\\.|[^ \t\n"`\\]){{1,1000}}?{_SUFFIX}) (?![\w/]|\.\w)
    )""",
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
_TYPES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"(?s)RIFF....WEBP",
}


@frozen
class NamedImage:
    file: Path
    name: str
    """Its path in the project, or else the whole path."""
    start: int
    end: int


@frozen
class WithImages:
    text: str
    """The request, with a label in place of each path: digits in a name would read as values."""
    images: tuple[ImageBlock, ...]
    legend: str


def named_images(text: str, loom: Loom) -> list[NamedImage]:
    """Those that exist. A path in a sentence, without `@`, counts only if it is whole."""
    named, position, files = [], 0, cache(loom.files)
    for _ in range(_MOST_CANDIDATES if re.search(_SUFFIX, text, re.IGNORECASE) else 0):
        if (match := _NAMED.search(text, position)) is None:
            break
        typed = match["quoted"] or match["spaced"] or re.sub(r"\\(.)", r"\1", match["bare"] or "")
        if typed.startswith("file://"):
            typed = unquote(typed.removeprefix("file://"))
        found = typed and _locate(typed, loom, files)
        if found:
            named.append(NamedImage(*found, *match.span()))
        # A line that opens with another path may still name an image further on.
        position = match.start() + 1 if match["spaced"] and not found else match.end()
    return named


def _locate(typed: str, loom: Loom, files: Callable[[], Sequence[str]]) -> tuple[Path, str] | None:
    """Raises ConfigError for a secret, and for a link that leads out of the project."""
    file = Path(os.path.normpath(loom.root / os.path.expanduser(typed)))  # noqa: PTH111
    if not os.path.isfile(file):  # noqa: PTH113
        alike = [path for path in files() if f"/{path}".endswith(f"/{typed}")]
        if len(alike) != 1:
            return None
        file = loom.root / alike[0]
    if not file.is_relative_to(loom.root):
        return file, str(file)
    try:
        return file, resolve(loom.root, loom.secrets, file.relative_to(loom.root).as_posix())
    except ToolError as error:
        raise ConfigError(f"The image is not sent: {error}") from None


def with_images(text: str, named: list[NamedImage]) -> WithImages:
    files = {image.name: image.file for image in named}
    if len(files) > MOST_IMAGES:
        raise ConfigError(f"The request names {len(files)} images. Send {MOST_IMAGES} at most.")
    labels = dict(zip(files, ascii_uppercase, strict=False))
    for image in reversed(named):
        text = f"{text[: image.start]}[image {labels[image.name]}]{text[image.end :]}"
    legend = "\n".join(f"Image {letter} is the file {name}" for name, letter in labels.items())
    return WithImages(text, tuple(_read(file, name) for name, file in files.items()), legend)


def _read(file: Path, name: str) -> ImageBlock:
    data = read_start(file, MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise ConfigError(f"{name} is over {MAX_BYTES // 10**6} MB. Crop it or scale it down.")
    kind = next((kind for kind, start in _TYPES.items() if re.match(start, data)), None)
    if kind is None:
        raise ConfigError(
            f"{name} is no PNG, JPEG, GIF or WebP image. Convert it, or to name it without "
            "sending it, put its path in backticks."
        )
    return ImageBlock(data=base64.b64encode(data).decode(), mime_type=kind)


def attach_images(state: RunState, loom: Loom, model: ModelInfo, *, is_small: bool) -> str:
    """Add the images that a new run's request names. Returns what to tell the user."""
    named = named_images(state.request, loom)
    names = ", ".join(dict.fromkeys(image.name for image in named)) or "the image"
    if not (named or state.images):
        return ""
    changes = state.expect == "change" if state.expect else may_want_a_change(state.request)
    attachment = state.part(Attachment)
    if model.images is False or (is_small and changes):
        attachment.text += f"\n\nYou cannot see {names}. If the task needs that, say so."
        if model.images is False:
            return takes_no_images(model, names)
        return f"The small profile edits without images, so {names} is not sent. " + _OTHER_PROFILE
    found = with_images(state.request, named)
    state.request, state.images = found.text, (*found.images, *state.images)
    attachment.text += f"\n\n{found.legend}"
    return f"Sending {names}." if named else ""


def takes_no_images(model: ModelInfo, names: str) -> str:
    return (
        f"{model.spec} takes no images, so it will not see {names}. "
        "Choose a model with vision by /model or --model, or describe the image."
    )
