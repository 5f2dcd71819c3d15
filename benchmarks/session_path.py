"""Five turns of work on the first release's own source, and a model that takes a sensible path."""

import json
import shlex
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from agents.core.messages import AssistantMessage, ToolCall

Body = dict[str, Any]
Reply = AssistantMessage | str

SETTINGS, PAGING = "agents/core/settings.py", "agents/core/paging.py"
EVIDENCE, MANUAL = "agents/deck/evidence.py", "docs/architecture.md"
_SHARES = (
    "from agents.core.settings import Settings\n"
    "for name, value in vars(Settings()).items():\n"
    "    assert value < 1 or not name.endswith('share'), f'{name} must be under 1'"
)
CHECK = shlex.join([sys.executable, "-BS", "-c", _SHARES])


class Edit(NamedTuple):
    path: str
    old: str
    new: str = ""


@dataclass(frozen=True)
class Turn:
    request: str
    answer: str
    rounds: list[list[Edit]] = field(default_factory=list)
    """The first edits, then those that follow the failed check or the denial."""
    needs: Edit | None = None
    """For a question, the text that answers it."""
    denial: str = ""


_PACK_SHARE = "    pack_share: float = 0.25\n"
TURNS = [
    Turn(
        "What does the model get when a tool result is too long for the window?",
        f"Its start and end, and a key with which read_result pages the rest ({PAGING}:10-21).",
        needs=Edit(PAGING, "return clip(text, limit, gap)"),
    ),
    Turn(
        "Make the size of read_result's pages a setting, page_share, and document it",
        "A page now fills page_share of the result limit, 0.75 by default, as the manual says.",
        [
            [
                Edit(SETTINGS, _PACK_SHARE, f"    page_share: float = 0.75\n{_PACK_SHARE}"),
                Edit(
                    PAGING,
                    "_result_limit(run) * 3 // 4",
                    "int(_result_limit(run) * run.settings.page_share)",
                ),
                Edit(MANUAL, "to page through it.", "to page through it, `page_share` at a time."),
            ]
        ],
    ),
    Turn(
        "Turn BRIEF_SHARE into a setting too, named brief_share",
        "The share of the window for a worker's brief is now the setting brief_share, 0.4.",
        [
            [
                Edit(SETTINGS, _PACK_SHARE, f"    brief_share: float = 40\n{_PACK_SHARE}"),
                Edit(EVIDENCE, "BRIEF_SHARE = 0.4\n"),
                Edit(EVIDENCE, "window * BRIEF_SHARE", "window * run.settings.brief_share"),
            ],
            [Edit(SETTINGS, "brief_share: float = 40", "brief_share: float = 0.4")],
        ],
    ),
    Turn(
        "The notice in a long result's preview should give its size in tokens",
        "The notice now gives the size in tokens and in characters.",
        [
            [Edit(PAGING, "{len(text):,} characters", "{estimate_tokens(text):,} tokens")],
            [Edit(PAGING, ":,} tokens in all", ":,} tokens, {len(text):,} characters in all")],
        ],
        denial="Keep the characters as well, since offsets are counted in them",
    ),
    Turn(
        "Lower page_share to 0.5",
        "page_share is now 0.5.",
        [[Edit(SETTINGS, "page_share: float = 0.75", "page_share: float = 0.5")]],
    ),
]


class SensibleModel:
    """Knows which files matter, reads only those that it has not been shown, and batches calls."""

    def __init__(self, turn: Turn, marks_last: bool) -> None:
        self.turn, self._marks_last = turn, marks_last
        self._scripts: dict[str, Iterator[Reply]] = {}
        self._body: Body = {}

    def __call__(self, body: Body) -> Reply:
        self._body, role = body, role_of(body)
        if role == "question":
            return "{}"
        script = self._lead() if role == "architect" else self._work(role)
        return next(self._scripts.setdefault(role, script))

    def _lead(self) -> Iterator[Reply]:
        turn = self.turn
        if turn.needs and not self._sees(turn.needs):
            yield AssistantMessage.calling("explorer", task=turn.request)
        if turn.rounds:
            files = list(dict.fromkeys(edit.path for edit in turn.rounds[0]))
            last = {"last": True} if self._marks_last else {}
            yield AssistantMessage.calling("coder", task=turn.request, files=files, **last)
        yield turn.answer

    def _work(self, role: str) -> Iterator[Reply]:
        turn, is_pi = self.turn, role == "pi"
        wanted = [turn.needs] if turn.needs else turn.rounds[0]
        if unseen := dict.fromkeys(edit.path for edit in wanted if not self._sees(edit)):
            yield _calls("read" if is_pi else "read_file", [{"path": path} for path in unseen])
        for edits in turn.rounds:
            if is_pi:
                pairs = [(e.path, {"oldText": e.old, "newText": e.new}) for e in edits]
                yield _calls("edit", [{"path": path, "edits": [pair]} for path, pair in pairs])
                yield _calls("bash", [{"command": CHECK}])
            else:
                yield _calls("edit_file", [edit._asdict() for edit in edits])
            if not is_pi or turn.denial:
                yield turn.answer
        yield turn.answer

    def _sees(self, edit: Edit) -> bool:
        return json.dumps(edit.old.strip())[1:-1] in json.dumps(self._body["messages"])


def role_of(body: Body) -> str:
    tools = {tool["function"]["name"] for tool in body.get("tools", ())}
    if "edit_file" in tools:
        return "solo" if "ask_user" in tools else "coder"
    roles = {"coder": "architect", "bash": "pi", "read_file": "explorer"}
    return next((role for tool, role in roles.items() if tool in tools), "question")


def _calls(tool: str, arguments: list[Body]) -> AssistantMessage:
    calls = tuple(ToolCall(name=tool, arguments=each) for each in arguments)
    return AssistantMessage(content=calls, stop_reason="toolUse")
