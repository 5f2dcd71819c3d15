"""The one thing that knows which text is secret, and which placeholder stands for it."""

import hmac
import os
import re
import secrets
import threading
from collections.abc import Callable, Iterable
from pathlib import Path

from agents.masking import sources
from agents.masking.contents import Content, ContentScanner, occurrences
from agents.masking.known import KnownValues, stands_alone
from agents.masking.shapes import Span, secret_spans
from agents.masking.sources import MAX_FILE_BYTES
from agents.patterns import regex
from context_loom.ignore import is_ignored
from context_loom.secrets import SecretsRule
from context_loom.stamps import UNSETTLED, stamp_of

REDACTED = "[redacted]"
STEM = "MASKED_SECRET_"
"""With eight hex digits it is a name in every language, and needs no escape in a URL."""

_PLACEHOLDER = regex(r"masked[\\_ -]{0,3}secret[\\_ -]{0,3}(\d[\da-f]{7})", re.IGNORECASE)
_MANGLED = regex(
    r"MASKED[\\_ -]{0,3}SECRET\w*|(?i:masked[\\_ -]{0,3}(?:secret[\\_ -]{0,3})?\d[a-f][\da-f]{2,})"
    r"|SECRET_\d[a-f][\da-f]{3,}"
)
_CODE = regex(r"(?=(\d[a-f][\da-f]{6}))")
_OWN = regex(STEM + r"\d[\da-f]{7}")
_PROCESS_SALT = secrets.token_bytes(32)


class Masker:
    """Knows secrets by shape, from the environment, and from the files that it has looked at.

    A placeholder is a keyed hash of its secret. With the same `salt` it is the same in every
    process, and whoever lacks the salt cannot test guesses against it.
    """

    def __init__(self, values: Iterable[str] = (), salt: bytes = _PROCESS_SALT) -> None:
        self._salt, self._lock = salt, threading.RLock()
        self._known = KnownValues()
        self._words: set[str] = set()
        self._kept_out: set[str] = set()
        """The values of secret variables and closed files."""
        self._by_code: dict[str, str] = {}
        self._root: Path | None = None
        self._rule = SecretsRule()
        self._searched = False
        self._stamps: dict[Path, int] = {}
        self._texts_read: set[str] = set()
        self._masked: dict[str, str] = {}
        self._restored: set[str] = set()
        self._lookalikes: set[str] = set()
        self.in_project: set[str] = set()
        """Secrets that stand in a file which agents may read."""
        self.from_model: set[str] = set()
        """Text that looks secret, but that a model wrote out itself."""
        for value in (*values, *sources.variable_secrets(os.environ)):
            self._add_with_encodings(value)

    def watch(self, root: Path, rule: SecretsRule) -> None:
        """Take secrets from this project too. Nothing is read before `learn`."""
        with self._lock:
            self._root, self._rule, self._searched = root, rule, False
            self._stamps.clear()
            self._texts_read.clear()

    def watch_too(self, folder: Path, rule: SecretsRule) -> None:
        """Take secrets from the secret files of another folder, before the next request."""
        files = sources.secret_files(folder, rule)
        with self._lock:
            self._stamps |= {file: UNSETTLED for file in files if file not in self._stamps}

    def learn(self, texts: Iterable[str]) -> None:
        """Look at the texts and at the files that they name, so that a cut secret is known too."""
        with self._lock:
            if not self._searched:
                self._searched = True
                for file in sources.secret_files(self._root, self._rule):
                    self._stamps.setdefault(file, UNSETTLED)
            for text in [text for text in texts if text not in self._texts_read]:
                self._texts_read.add(text)
                self._add_found(text)
                for name in sources.named_paths(text) if self._root else ():
                    self._note_file(name)
            for file, stamp in self._stamps.items():
                self._stamps[file] = stamp_of(str(file))
                if stamp == UNSETTLED or stamp != self._stamps[file]:
                    self._read(file)

    def learn_elsewhere(self, folder: Path, texts: Iterable[str]) -> None:
        """Scan whole the files of another folder that the texts name."""
        for name in {name for text in texts for name in sources.named_paths(text)}:
            file = Path(os.path.realpath(folder / name))
            if file.is_relative_to(folder) and (text := sources.text_of(file, MAX_FILE_BYTES)):
                path = file.relative_to(folder).as_posix()
                private = sources.holds_settings(file.as_posix()) and is_ignored(folder, path)
                with self._lock:
                    self._add_found(text, private=private)

    def mask(self, text: str) -> str:
        with self._lock:
            if text not in self._masked:
                self._add_found(text)
                self._masked[text] = self._replace(text, self._placeholder)
            return self._masked[text]

    def mask_known(self, text: str) -> str:
        """Mask known values and no shapes, so that a later process can restore them."""
        with self._lock:
            return _spliced(text, self._known.spans(text), self._placeholder)

    def mask_shapeless(self, text: str) -> str:
        """Mask what is known only from a file, which may be gone when the text is sent again."""
        with self._lock:
            if not (known := list(self._known.spans(text))):
                return text
            plain = {text[start:end] for start, end in _merged(secret_spans(text))}
            spans = (span for span in _merged(known) if text[span[0] : span[1]] not in plain)
            return _spliced(text, spans, self._placeholder)

    def content_scanner(self) -> ContentScanner:
        with self._lock:
            self.learn(())
            values = frozenset(filter(stands_alone, self._kept_out))
            return ContentScanner(values, frozenset(self._kept_out - values))

    def mask_content(self, content: Content, spans: Iterable[Span]) -> bytes | None:
        """A readable file's bytes with placeholders at these spans; None if there are none."""
        text = content.text
        if not (spans := _merged(span for span in spans if not _OWN.search(text, *span))):
            return None

        def placeholder(value: str) -> str:
            self.in_project.add(value)
            name = self._placeholder(value)
            # Offsets in a database or a program must hold.
            return name[: len(value)].ljust(len(value), "_") if content.is_binary else name

        with self._lock:
            return content.encoded(_spliced(text, spans, placeholder))

    def learn_content(self, content: Content, *, private: bool) -> None:
        with self._lock:
            self._add_found(content.text, private=private)

    def mask_staged(self, content: Content) -> bytes | None:
        """Like `mask_content`, for all that is known. What a model made up stays as it is."""
        with self._lock:
            text, made_up = content.text, self.from_model
            self._add_found(text)
            others = occurrences(frozenset(filter(stands_alone, self.in_project)), text)
            spans = [*self._spans(text), *others]
            return self.mask_content(content, (s for s in spans if text[slice(*s)] not in made_up))

    def redact(self, text: str) -> str:
        """Mask for good, in text that is kept for people and never goes back to a model."""
        with self._lock:
            return self._replace(text, lambda value: REDACTED)

    def restore(self, text: str) -> str:
        """Put the secrets back. Only for text that stays on this machine, or that a person sees."""

        def secret(match: re.Match[str]) -> str:
            value = self._by_code.get(match[1].lower())
            if value is None:
                return match[0]
            # It may come back in any context now, even if it reads like a plain word.
            self._add(value, anywhere=not _in_context(text, match))
            self._restored.add(value)
            return value

        with self._lock:
            return _PLACEHOLDER.sub(secret, text)

    def hide_restored(self, text: str) -> str:
        """Undo `restore` in text that has turned out to be prose, which is stored and sent on."""
        with self._lock:
            hidden = self._restored - self.from_model
            if not any(value in text for value in hidden):
                return text
            return self._replace(text, lambda v: self._placeholder(v) if v in hidden else v)

    def leftover(self, text: str) -> str | None:
        """In restored text, what is left of a placeholder that was changed or made up."""
        with self._lock:
            codes = [c for c in _CODE.findall(text.lower()) if c in self._by_code]
            found = (*_MANGLED.findall(text), *codes)
            return next((each for each in found if each not in self._lookalikes), None)

    def secrets_in(self, text: str) -> set[str]:
        """The secrets in a text that have a placeholder, and that no model has seen."""
        with self._lock:
            found = {text[start:end] for start, end in self._spans(text)}
            return {v for v in found - self.from_model if self._code(v) in self._by_code}

    def note_reply(self, text: str) -> None:
        with self._lock:
            self.from_model.update(text[start:end] for start, end in self._spans(text))

    def _spans(self, text: str) -> list[Span]:
        spans = [*secret_spans(text, self._words), *self._known.spans(text)]
        return _merged(span for span in spans if not _OWN.search(text, *span))

    def _replace(self, text: str, by: Callable[[str], str]) -> str:
        return _spliced(text, self._spans(text), by)

    def _code(self, value: str) -> str:
        digest = hmac.digest(self._salt, value.encode(errors="replace"), "sha256")
        # A digit, then a letter: no word or number looks like that.
        return f"{digest[0] % 10}{'abcdef'[digest[1] % 6]}{digest[2:5].hex()}"

    def _placeholder(self, value: str) -> str:
        code = self._code(value)
        while self._by_code.setdefault(code, value) != value:
            code = self._code(code + value)
        return STEM + code

    def _add(self, value: str, *, anywhere: bool = False) -> None:
        if not value or value in self._known.values or _OWN.search(value):
            return
        self._placeholder(value)
        if anywhere or stands_alone(value):
            self._known.add(value)
        elif value in self._words:
            return
        else:
            self._words.add(value)
        self._masked.clear()

    def _add_with_encodings(self, value: str) -> None:
        for form in sources.encodings(value) if len(value) >= 8 else [value]:
            self._add(form)
            self._kept_out.add(form)

    def _add_found(self, text: str, *, private: bool = False) -> None:
        for start, end in _merged(secret_spans(text, self._words, private=private)):
            self._add(text[start:end])

    def _note_file(self, name: str) -> None:
        assert self._root
        if os.path.isfile(path := os.path.join(self._root, name)):  # noqa: PTH113, PTH118
            file = Path(os.path.realpath(path))
            if file.is_relative_to(self._root):
                self._stamps.setdefault(file, UNSETTLED)

    def _read(self, file: Path) -> None:
        root = self._root
        path = file.relative_to(root).as_posix() if root and file.is_relative_to(root) else None
        if not (root and path) or self._rule.closes(root, path):
            for value in sources.file_secrets(sources.text_of(file, sources.MAX_SECRET_FILE_BYTES)):
                self._add_with_encodings(value)
            return
        text = sources.text_of(file, MAX_FILE_BYTES)
        self._add_found(text, private=sources.holds_settings(path) and is_ignored(root, path))
        for start, end in self._spans(text):
            self.in_project.add(text[start:end])
        if "masked" in text.lower():
            self._lookalikes.update(_MANGLED.findall(text))


def _in_context(text: str, match: re.Match[str]) -> bool:
    """Whether a placeholder stands where its secret would be recognised again."""
    start = max(match.start() - 200, 0)
    probe = f"{text[start : match.start()]}qzjxkv{text[match.end() : match.end() + 20]}"
    at = match.start() - start
    return (at, at + 6) in secret_spans(probe, {"qzjxkv"})


def _merged(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def _spliced(text: str, spans: Iterable[Span], by: Callable[[str], str]) -> str:
    pieces, at = [], 0
    for start, end in _merged(spans):
        pieces += [text[at:start], by(text[start:end])]
        at = end
    return "".join([*pieces, text[at:]])
