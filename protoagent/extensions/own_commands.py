"""Users' own slash commands: a Markdown file each, whose text becomes the request."""

import re
import shlex
from pathlib import Path

from agents.core.errors import ConfigError
from agents.frozen import frozen
from agents.patterns import regex
from protoagent.extensions.front_matter import read_document
from protoagent.extensions.places import Places

NAME = r"[^\W\d_][\w:-]*"
_PLACEHOLDER = regex(r"\\\$|\$(?:(ARGUMENTS\b|@|[1-9](?![\d]|[.,]\d))|\{(ARGUMENTS|@|[1-9])\})")
_YES, _NO = ("true", "yes", "on", "1"), ("false", "no", "off", "0", "")
_LONGEST_PURPOSE = 100


@frozen
class OwnCommand:
    name: str
    description: str
    hint: str
    template: str
    read_only: bool
    path: Path

    def request(self, arguments: str) -> str:
        """Arguments that the template has no place for are added at its end."""
        words = _words(arguments)
        used = {whole or braced for whole, braced in _PLACEHOLDER.findall(self.template)} - {""}
        if "1" in used and not words:
            raise ConfigError(f"Say what: /{self.name} {self.hint or 'ARGUMENTS'}")

        def filled(match: re.Match[str]) -> str:
            name = match[1] or match[2]
            if not name or not name.isdigit():
                return arguments if name else "$"
            return "".join(words[int(name) - 1 : int(name)])

        unused = "" if used & {"ARGUMENTS", "@"} else arguments
        if unused and used:
            unused = " ".join(words[int(max(used)) :])
        return f"{_PLACEHOLDER.sub(filled, self.template)}\n\n{unused}".strip()


def read_commands(places: Places) -> list[OwnCommand]:
    """A project's command replaces the user's of the same name."""

    def read(path: Path) -> OwnCommand:
        document = read_document(path)
        parts = [path.stem] if path.parent.name == "commands" else [path.parent.name, path.stem]
        name = re.sub(r"[\s.]+", "-", ":".join(parts).strip().lower())
        if not re.fullmatch(NAME, name):
            raise ConfigError(f"{path}: start its name with a letter; add only digits, - and _.")
        if not document.body:
            raise ConfigError(f"{path} is empty. Write the request that /{name} should make.")
        if (read_only := document.text("readonly").lower()) not in (*_YES, *_NO):
            raise ConfigError(f"{path}: read-only must be true or false.")
        if re.search(r"(?<!\S)!`[^`\n]+`", document.body):
            places.warnings.append(f"{path}: !`command` is not run. The model gets it as text.")
        # In YAML, the usual `[file]` is a list.
        hint = document.fields.get("argumenthint", "")
        hint = " ".join(f"[{each}]" for each in hint) if isinstance(hint, list) else str(hint)
        purpose = document.text("description") or document.body.partition("\n")[0].lstrip("# ")
        facts = purpose[:_LONGEST_PURPOSE], " ".join(hint.split())[:40], document.body
        return OwnCommand(name, *facts, read_only in _YES, path)

    found = {command.name: command for command in places.read_each(places.commands(), read)}
    return [found[name] for name in sorted(found)]


def _words(arguments: str) -> list[str]:
    """Quotes group words. An apostrophe or a backslash in ordinary text stays as it is."""
    lexer = shlex.shlex(arguments, posix=False)
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        return [word[1:-1] if word[0] in "\"'" else word for word in lexer]
    except ValueError:
        return arguments.split()
