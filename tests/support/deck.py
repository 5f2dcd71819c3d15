"""A small project, and the deck at work on it."""

import os
import shlex
import sys

from agents.api import ApprovalMode, CapabilityPolicy, Ports, RunState
from agents.core.lifecycle import execute
from agents.core.state import RunContext
from agents.deck.assembly import Deck
from agents.deck.extensions import Extensions
from agents.testing import call
from agents.workspace.checks import Verifier
from agents.workspace.journal import Journal
from context_loom import Loom

CALC = "def add(a, b):\n    return a - b\n" + "\n" * 10 + "def double(a):\n    return a + 2\n"
DELEGATE = call("coder", task="Make add return the sum", files=["calc.py"])
FIX_ADD = call("edit_file", path="calc.py", old="a - b", new="a + b")
FIX_DOUBLE = call("edit_file", path="calc.py", old="a + 2", new="a * 2")
FIXING = (DELEGATE, FIX_ADD, "Edited.", "It adds now.")


def python(code):
    # -S keeps coverage out of the process: in the sandbox it cannot save, and says so at length.
    return shlex.join([sys.executable, "-S", "-c", code])


ADD_WORKS = python("import calc; assert calc.add(2, 1) == 3, 'add is wrong'")


class Project:
    def __init__(self, folder):
        self.root, self.undo = folder / "project", folder / "undo"
        self.root.mkdir()
        self.write("calc.py", CALC)
        self.events = []

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)

    def read(self, path="calc.py"):
        return (self.root / path).read_text()

    def seen(self, kind):
        return [event for event in self.events if event.type == kind]

    async def run(
        self,
        model,
        request="Fix add in calc.py",
        *,
        approve="edits",
        checks=(),
        rehearses=True,
        detects=False,
        extensions=None,
        ask_user=None,
        lead="architect",
        expect=None,
        context=None,
        state=None,
        **ports,
    ):
        loom = Loom(self.root)
        verifier = Verifier(self.root, os.environ, 60, checks, rehearses=rehearses, detects=detects)
        journal = Journal(self.undo, self.root)
        verifier.journal = journal
        extra = extensions or Extensions()
        deck = Deck(loom, journal, verifier, lambda role: model, None, extra, ask_user)
        context = context or RunContext()
        state = state or RunState(request=request, lead=lead, expect=expect, context=context)
        policy = CapabilityPolicy(ApprovalMode(approve))
        try:
            return await execute(
                deck.assemble(state, Ports(policy, listeners=[self.events.append], **ports))
            )
        finally:
            await verifier.stop()
            loom.close()
