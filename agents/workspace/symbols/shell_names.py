"""Which mentions in shell scripts mean a given function or variable."""

import posixpath
import re

from agents.patterns import regex
from agents.workspace.symbols.lookup import Target
from agents.workspace.symbols.nodes import inside, position, text_of
from agents.workspace.symbols.source import Occurrence, Source
from agents.workspace.symbols.verdicts import Verdict

_STARTS_COMMAND = regex(rb"""(?:^|["';&|(`])[ \t]*$""")
_ENDS_WORD = b"\"' ;)`\n"


class ShellNames:
    def __init__(self, target: Target) -> None:
        self._target = target

    def means_target(self, mention: Occurrence) -> Verdict:
        verdict = self._in_own_script(mention)
        source, home = mention.source, self._target.source
        if verdict is False or source is home:
            return verdict
        has_own = any(file is source for file, _ in self._target.namesakes)
        if _loads(source, home):
            return None if has_own else verdict
        return False if has_own and not _loads(home, source) else None

    def _in_own_script(self, mention: Occurrence) -> Verdict:
        node, data = mention.node, mention.source.data
        is_function = self._target.symbol.kind == "function"
        if node.type == "comment" or (node.type == "word" and not mention.is_token):
            return False
        if not mention.is_token:
            # `trap`, `eval` and `sh -c` run their strings.
            line = data[: mention.start].rpartition(b"\n")[2]
            runs = (
                _STARTS_COMMAND.search(line) and data[mention.end : mention.end + 1] in _ENDS_WORD
            )
            return None if (runs if is_function else line.endswith((b"$", b"${"))) else False
        if node.type == "variable_name":
            # An exported variable is read by other programs, and a local one by those it calls.
            declaration = text_of(inside(node, "declaration_command")).partition("=")[0].split()
            shared = mention.name in declaration and declaration[0] != "readonly"
            inherited = data[mention.end :].startswith((b":-", b":=", b":?"))
            passed = node.parent and position(node.parent) == "command"
            return not is_function and (None if shared or inherited or passed else True)
        if position(node) in ("command_name", "function_definition.name"):
            return is_function
        return None


def _loads(script: Source, other: Source) -> bool:
    name = re.escape(posixpath.basename(other.path))
    return bool(re.search(rf"^\s*(?:source|\.)\s.*(?<![\w.-]){name}\b", script.text, re.MULTILINE))
