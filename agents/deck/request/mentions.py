"""Find the files, definitions, names and values that some words mention."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import PurePosixPath

from agents.deck.request import english
from agents.deck.request.parts import Mention, Site
from agents.deck.request.sentences import ENCLOSED
from agents.masking.masker import STEM
from agents.patterns import regex
from agents.workspace.checks.sources import is_test
from context_loom import Definition, Loom
from context_loom.packing.tags import TagReader
from context_loom.parsing import is_named, language_of
from context_loom.words import split_words, words_of_name

MOST_SEARCHES = 12
"""Names that are looked for in every file. Further ones are taken to exist."""
RARE = 3
"""A word in the names of more definitions than this points at none of them."""
_TOKEN = regex(
    r"https?://\S+|#\d+|(?<![^\s<])[^\s<@]{1,80}@\w+\.\S+|(?<![\w-])--[a-z][\w-]*|(?<![\w.])v?\d+(?:[.,]\d+)*(?:e-?\d+)?(?![\w/])"
    r"|\.?[\w$]+(?:(?:[./\\]|::|-(?=[\w-]*[./]\w))[\w$]+)*"
    # "file(s)" and "fix(parser):" are no calls.
    r"(?:\((?!e?s\)|[^()]{0,60}\)!?:)|/)?",
    re.ASCII,
)
_CODE_SHAPED = regex(r"\w*[A-Za-z0-9]_\w*|_\w+|[a-z]{2,}[A-Z]\w+|[A-Z]\w+(?:Error|Exception)")
_IDENTIFIER = regex(r"[A-Za-z_$][\w$]*(?:(?:\.|::)[\w$]+)*")
_WORD = regex(r"[\w$]+", re.ASCII)
_NAMEABLE = ("function", "method", "class", "type", "constant")


class MentionFinder:
    def __init__(self, loom: Loom) -> None:
        self._loom = loom
        self._occurs: dict[str, bool] = {}
        self._defined: dict[str, list[Definition]] = {}

    def find(self, words: str) -> tuple[Mention, ...]:
        self._look_up(_WORD.findall(words))
        found: dict[str, Mention] = {}
        for mention in self._scan(words):
            # A secret's placeholder never reaches the code.
            if STEM not in mention.text:
                found.setdefault(mention.text, mention)
        return tuple(found.values())

    def described(self, words: str) -> tuple[Mention, ...]:
        """The definitions whose names of several words are all there: TAX_RATE for "tax rate"."""
        said = set(split_words(words))
        names = [name for name, own in self._compound_names.items() if own <= said]
        found = (self._token(name, marked=True) for name in names[:3] if name not in words)
        return tuple(m.model_copy(update={"plain": True}) for m in found if m)

    def likely(self, words: str) -> tuple[Site, ...]:
        """Definitions with a rare word of these in their names, the fullest match first."""
        said = {word for word in split_words(words) if len(word) > 2} - english.SMALL_WORDS
        found = [
            d for word in sorted(said) if len(ds := self._by_word.get(word, [])) <= RARE for d in ds
        ]
        found.sort(key=lambda d: len(set(words_of_name(d.symbol.name)) - said))
        return tuple(dict.fromkeys(Site(path=d.path, symbol=d.symbol.qualified) for d in found))[:6]

    def _scan(self, words: str) -> Iterator[Mention]:
        if "@" in words:
            for tag in TagReader(self._loom.root, self._files, self._loom.secrets).read(words)[0]:
                site = Site(path=tag.path, symbol=tag.symbol.qualified if tag.symbol else "")
                if tag.symbol:
                    yield Mention(text=tag.symbol.name, kind="symbol", places=(site,))
                else:
                    text = tag.text.removeprefix("@")
                    yield Mention(
                        text=text, kind="folder" if tag.is_folder else "file", places=(site,)
                    )
                words = words.replace(tag.text, " ")
        for match in ENCLOSED.finditer(words):
            text, ticked = match[0][1:-1], match[0][0] == "`"
            token = text.partition("(")[0]
            known = self._token(token, marked=ticked) if _TOKEN.fullmatch(token) else None
            if known and (ticked or not known.plain):
                yield known
            elif text.strip():
                yield Mention(text=text, kind="value")
        for token in _TOKEN.findall(ENCLOSED.sub(" ", words)):
            called = token.endswith("(") and len(token) > 3
            if mention := self._token(token.removesuffix("("), marked=called):
                yield mention

    def _token(self, token: str, *, marked: bool) -> Mention | None:
        """`marked`: the user wrote it as code, in backticks or with brackets."""
        if "://" in token or "@" in token or token.startswith("#"):
            return None
        if re.fullmatch(r"v?\d[\d.,e-]*", token):
            return Mention(text=token.removeprefix("v"), kind="value")
        if path := self._path(token):
            return path
        if token.startswith("--"):
            return Mention(text=token, kind="name", exists=self._exists(token))
        if not _IDENTIFIER.fullmatch(token):
            return None
        name = re.split(r"\.|::", token)[-1]
        shaped = marked or bool(_CODE_SHAPED.fullmatch(name))
        self._look_up([name])
        named = self._defined[name]
        exact = [d for d in named if is_named(d.symbol, token)]
        plain = not shaped and (name == token or not exact)
        fits = [d for d in exact or named if not plain or d.symbol.kind in _NAMEABLE]
        if fits and (len(name) > 2 or not plain):
            places = tuple(Site(path=d.path, symbol=d.symbol.qualified) for d in fits)
            return Mention(text=name, kind="symbol", places=places, plain=plain)
        return Mention(text=name, kind="name", exists=self._exists(name)) if shaped else None

    def _look_up(self, names: Iterable[str]) -> None:
        """Ask the index once for those that are new."""
        if new := {name for name in names if name not in self._defined}:
            found = _by_symbol(self._loom.all_definitions(new))
            self._defined |= {name: found.get(name, []) for name in new}

    def _path(self, token: str) -> Mention | None:
        path = token.replace("\\", "/").removeprefix("./")
        ending = f"/{path.casefold()}"
        if path.endswith("/") and (self._loom.root / path).is_dir():
            return Mention(text=token, kind="folder", places=(Site(path=path[:-1]),))
        fits = self._by_name.get(ending.rpartition("/")[2], [])
        if "/" in path:
            fits = [file for file in fits if f"/{file.casefold()}".endswith(ending)]
        elif "." not in path:
            # README and Makefile are files without their suffix, but "script" is only a word.
            fits = [f for f in fits if PurePosixPath(f).name[0].isupper() and "/" not in f]
            fits = [f for f in fits if PurePosixPath(f).stem.isupper() or f == path]
            fits = fits if not path.islower() or path in ("readme", "changelog") else []
        if fits:
            places = tuple(Site(path=file) for file in ([path] if path in fits else fits))
            return Mention(text=token, kind="file", places=places)
        suffix = PurePosixPath(path).suffix
        # Node.js is a product, and new files seldom start with a capital.
        product = suffix == ".js" and path[0].isupper()
        if suffix and not product and (language_of(path) or suffix in self._suffixes):
            return Mention(text=token, kind="file", places=(Site(path=path),), exists=False)
        return None

    def _exists(self, name: str) -> bool:
        if name not in self._occurs and len(self._occurs) < MOST_SEARCHES:
            self._occurs[name] = bool(self._loom.files_mentioning(name))
        return self._occurs.get(name, True)

    @cached_property
    def _compound_names(self) -> dict[str, set[str]]:
        named = (n for n, found in self._definitions.items() if found[0].symbol.kind in _NAMEABLE)
        return {name: own for name in named if len(own := set(words_of_name(name))) > 1}

    @cached_property
    def _by_word(self) -> dict[str, list[Definition]]:
        definitions: dict[str, list[Definition]] = defaultdict(list)
        for name, found in self._definitions.items():
            own = [d for d in found if d.symbol.kind in _NAMEABLE and not is_test(d.path)]
            for word in set(words_of_name(name)) if own else ():
                definitions[word] += own
        return definitions

    @cached_property
    def _files(self) -> list[str]:
        return self._loom.files()

    @cached_property
    def _suffixes(self) -> set[str]:
        usual = {".json", ".yaml", ".yml", ".txt", ".html", ".css", ".sh", ".sql", ".csv"}
        return usual | {f".{name.rpartition('.')[2]}" for name in self._by_name if "." in name}

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        files = defaultdict(list)
        for path in self._files:
            name = path.rpartition("/")[2].casefold()
            for key in {name, name.partition(".")[0]}:
                files[key].append(path)
        return files

    @cached_property
    def _definitions(self) -> dict[str, list[Definition]]:
        """All of the project's, which takes long in a large one."""
        return _by_symbol(self._loom.all_definitions())


def _by_symbol(definitions: Iterable[Definition]) -> dict[str, list[Definition]]:
    named = defaultdict(list)
    for definition in definitions:
        if definition.symbol.kind not in ("heading", "table"):
            named[definition.symbol.name].append(definition)
    return named
