"""Whether a model is using a piece of markup, or only showing it."""

import re
from functools import cached_property

from agents.core.messages import AssistantMessage
from agents.core.model import ModelRequest
from agents.patterns import regex
from protoagent.providers.recovery.coercion import find_tool
from protoagent.providers.recovery.dialects import CallGroup, squeeze
from protoagent.providers.recovery.json_calls import ARGUMENT_KEYS

_CONTEXT = 200
_FENCE = regex(r"[ \t]*(`{3,}|~{3,})([^`]*)")
_OPEN_APOSTROPHE = regex(r"[^\w.]?'")
_LINE_NUMBER = regex(r"^[ \t]*\d+[:|│\t]", re.MULTILINE)
_SHOWING = regex(
    r"\b(?:examples?|samples?|e\.g|for instance|such as|looks? like|like (?:this|so)|you can"
    r"|[wc]ould(?! not)|quot\w+|syntax|snippet|never|won't|not (?:run|call|execut)\w*"
    r"|do(?:n't| not)(?! need| have| see| know))\b",
    re.IGNORECASE,
)
# "The file contains:" reports, but "Checking what the file contains:" acts.
_REPORTING = regex(
    r"^(?!.*\b(?:read|reading|check|open|inspect|see|look|search|updat|writ)(?:e|ing)?\b)"
    r".*\b(?:contains?|contents?|says|shows?|reads|holds|format|documents?)\b",
    re.IGNORECASE,
)
_INTENT = regex(
    r"\b(?:I(?:'ll|’ll| will| need to| should| must|'m going to| am going to)|let me|let's)\b"
    r"(?! (?:not|never|show|quote|give|explain)\b)",
    re.IGNORECASE,
)
# "Adding an example:" and "Here is the new content:" announce a step, whatever else they mention.
_ANNOUNCING = regex(
    r"^(?:\w+,? )?(?:add|apply|call|chang|creat|delegat|edit|fix|replac|runn|try|updat|writ)ing\b"
    r"(?!.*\b(?:like|looks|works|would|is done)\b)"
    r"|^here(?:'s|’s| is) (?:the|my) (?:fix|edit|change|new|updated|fixed|corrected)\b",
    re.IGNORECASE,
)
_SENTENCE_END = regex(r"[.!?]\s+(?=[A-Z])|\n")
_MORE_ON_LINE = regex(r"[ \t]*[^\s]")
_MORE = regex(r"\s*\S")
_ARGUMENT_KEY = regex(rf"[\"'](?:{'|'.join(ARGUMENT_KEYS)})[\"']\s*:")


class Prose:
    """Follows a reply's visible text, in constant space."""

    def __init__(self) -> None:
        self.started = False
        self.had_fence = False
        self.recent = ""
        self._fences: list[str] = []
        self._line_start = ""
        self._backticks = self._quotes = 0

    @property
    def at_line_start(self) -> bool:
        return not self._line_start.strip()

    @property
    def indented(self) -> bool:
        return self._line_start.startswith(("    ", "\t"))

    @property
    def quoting(self) -> bool:
        """Inside a fence, a block quote, inline code or quotation marks."""
        inline = (
            self._backticks % 2 or self._quotes % 2 or _OPEN_APOSTROPHE.fullmatch(self.recent[-2:])
        )
        return bool(self._fences or inline) or self._line_start.lstrip().startswith(">")

    def add(self, text: str) -> None:
        for number, piece in enumerate(text.split("\n")):
            if number:
                self._end_line()
            continues_run = self._line_start and self.recent.endswith("`") and piece[:1] == "`"
            self._backticks += len(re.findall("`+", piece)) - bool(continues_run)
            self._quotes += piece.count('"')
            self._line_start += piece[: _CONTEXT - len(self._line_start)]
        self.recent = (self.recent + text)[-_CONTEXT:]
        self.started = self.started or bool(text.strip())

    def _end_line(self) -> None:
        if fence := _FENCE.fullmatch(self._line_start):
            self.had_fence = True
            marks, language = fence[1], fence[2].strip()
            # Models nest fences of one length, so a fence that names a language always opens.
            if not self._fences or (language and marks == self._fences[-1]):
                self._fences.append(marks)
            elif not language and marks.startswith(self._fences[-1]):
                self._fences.pop()
        self._line_start, self._backticks, self._quotes = "", 0, 0


class CallJudge:
    """Decides, for one request, which groups of the reply are calls that the model is making."""

    def __init__(self, request: ModelRequest) -> None:
        self._request = request

    def is_meant(self, group: CallGroup, text: str, before: Prose) -> bool:
        return (
            bool(group.calls)
            and (group.tagged or self._is_plainly_a_call(group, text))
            and not _is_presented(group, text, before)
            and not self._is_copied(group)
        )

    def _is_plainly_a_call(self, group: CallGroup, text: str) -> bool:
        if not all(find_tool(call.name, self._request.tools) for call in group.calls):
            return False
        if group.calls[-1].fault:
            return bool(_ARGUMENT_KEY.search(group.bodies[-1], 0, _CONTEXT))
        return not _MORE_ON_LINE.match(text, group.end)

    def _is_copied(self, group: CallGroup) -> bool:
        # A body such as `git_status` is too short to prove a copy, so its tags are compared too.
        bodies = [squeeze(body) for body in group.bodies]
        bodies = [body if re.search("[{(<]", body) else f"<tool_call>{body}<" for body in bodies]
        return any(body in self._material for body in bodies)

    @cached_property
    def _material(self) -> str:
        """All that the model was given to read."""
        given = [m.text for m in self._request.messages if not isinstance(m, AssistantMessage)]
        return squeeze(_LINE_NUMBER.sub("", "\n".join([self._request.system, *given])))


def _is_presented(group: CallGroup, text: str, before: Prose) -> bool:
    """Whether the words and the layout around the group set it out as a sample."""
    if not before.started:
        return False
    lead_in = _SENTENCE_END.split(before.recent.rstrip())[-1]
    if _INTENT.search(lead_in) or _ANNOUNCING.match(lead_in):
        return False
    finished = lead_in.endswith((".", "!", "?")) and not lead_in.endswith("e.g.")
    if _SHOWING.search(lead_in) and not (finished and group.tagged):
        return True
    if _REPORTING.match(lead_in) and not finished:
        return True
    if not before.at_line_start and not finished:
        return bool(group.calls[-1].fault or _MORE_ON_LINE.match(text, group.end))
    if group.tagged:
        return group.fenced or (before.at_line_start and before.indented)
    return bool(_MORE.match(text, group.end))
