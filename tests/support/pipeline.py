"""A small project, and a scripted small model to work on it."""

import json
from dataclasses import dataclass, field
from itertools import repeat
from pathlib import Path

from agents.core.events import Notice
from agents.core.protocols import Ports
from agents.deck.library import run_task
from agents.testing import MemoryConversation, ScriptedApprover, ScriptedProvider

SMALL = {"parameters": 1_700_000_000, "window": 4_096, "local": True}

GEOMETRY = '''"""Plane figures."""

from plots import limits


def area(w, h):
    return w * h


def widest(beds):
    """Return the greatest width."""
    # Widths are in metres.
    print("widest", beds)
    return max(bed['width'] for bed in beds)  # never negative


def fence_length(w, h):
    """Return the fencing that goes round a bed."""
    return 2 * (w + h) + limits.GATE_WIDTH


def old_acres(metres):
    return metres / 4047
'''
GARDEN = '''from plots.geometry import area


class Garden:
    """Beds and what grows in them."""

    def __init__(self):
        self.beds = []

    def dig(self, w, h):
        self.beds.append((w, h))

    def size(self):
        return sum(area(w, h) for w, h in self.beds)
'''
README = """# Plots

Plans for a vegetable gardden.
Beds are rectangles.

## Watering

Water at dawn.
Never water at noon.
"""
FILES = {
    "plots/__init__.py": "",
    "plots/geometry.py": GEOMETRY,
    "plots/garden.py": GARDEN,
    "plots/limits.py": "GATE_WIDTH = 1.2\nMOST_BEDS = 12\n",
    "README.md": README,
}


def fenced(code, language="python"):
    return f"```{language}\n{code.strip(chr(10))}\n```"


@dataclass
class Bench:
    """Runs requests in one conversation, and keeps what the last of them left behind."""

    root: Path
    conversation: MemoryConversation = field(default_factory=MemoryConversation)

    def write(self, files):
        for path, text in files.items():
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_bytes(text.encode())

    def __getitem__(self, path):
        return (self.root / path).read_bytes().decode()

    async def run(
        self, request, *script, reads="edit()", always=None, approve=(True,), checks=(), **facts
    ):
        """`script` holds the replies that are code or answers. `reads` is the model's reading."""
        replies = repeat(always) if always else iter(script)
        self.requests = []

        def reply(asked):
            if asked.schema:
                ((key, choice),) = asked.schema["properties"].items()
                return json.dumps({key: next((o for o in choice["enum"] if o in reads), "")})
            if asked.system.startswith(("Turn the request", "Translate", "Say whether")):
                return reads
            self.requests.append(asked)
            line = next(replies, "I have nothing more to say.")
            return line(asked) if callable(line) else line

        self.model = ScriptedProvider.always(reply, **SMALL | facts)
        self.approver, self.events = ScriptedApprover(*approve), []
        ports = Ports(
            approver=self.approver, listeners=[self.events.append], conversation=self.conversation
        )
        await run_task(request, self.root, self.model, ports, checks=checks)
        return self.events[-1]

    @property
    def prompts(self):
        return [request.messages[-1].text for request in self.requests]

    @property
    def notices(self):
        return " ".join(event.text for event in self.events if isinstance(event, Notice))
