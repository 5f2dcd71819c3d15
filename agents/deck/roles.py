"""The agents' cards and roles, and the registry that holds them."""

from collections.abc import Iterable

from agents.core.actions import Capability
from agents.deck.templates import Sections, built_in
from agents.frozen import frozen

READING = (
    "list_files",
    "read_file",
    "search",
    "glob",
    "git_status",
    "context_pack",
    "language_server",
)
WRITING = (
    "edit_file",
    "rewrite_symbol",
    "write_file",
    "move_file",
    "delete_file",
    "rename_symbol",
    "delete_symbol",
)
TOOL_CAPABILITIES = {
    **dict.fromkeys(READING, Capability.READ),
    **dict.fromkeys(WRITING, Capability.WRITE),
    "shell": Capability.RUN,
}
"""The tools that a role can name, and what each needs."""

PRESETS = {
    "coding": ("shell", "read_file", "write_file", "edit_file", "search", "glob", "list_files"),
    "minimal": ("shell", "read_file", "write_file"),
    "empty": (),
}


@frozen
class AgentCard:
    name: str
    purpose: str
    capabilities: frozenset[str]


@frozen
class Role:
    card: AgentCard
    tools: tuple[str, ...]
    prompt: Sections
    model: str | None = None
    """A model of its own, as PROVIDER/NAME."""


def define_role(
    name: str, purpose: str, tools: Iterable[str], prompt: Sections, model: str | None = None
) -> Role:
    """A role whose grant is what its tools need, and no more."""
    tools = tuple(tools)
    grant = {TOOL_CAPABILITIES[tool] for tool in tools}
    if Capability.WRITE in grant:
        grant.add(Capability.READ)
    return Role(AgentCard(name, purpose, frozenset(grant)), tools, prompt, model)


ARCHITECT = Role(
    AgentCard(
        "architect", "Leads: plans, delegates and answers.", frozenset({Capability.DELEGATE})
    ),
    tools=(),
    prompt=built_in("architect"),
)
EXPLORER = define_role(
    "explorer",
    "Reads and searches in or outside the project, and returns cited evidence.",
    (tool for tool in READING if tool != "glob"),
    built_in("explorer"),
)
CODER = define_role(
    "coder",
    "Makes one coherent change, which the user reviews as a diff.",
    ("read_file", *WRITING),
    built_in("coder"),
)
SOLO = define_role(
    "solo", "Does the whole task alone.", (*PRESETS["coding"], "language_server"), built_in("solo")
)
VERIFIER = AgentCard(
    "verifier",
    "Runs a shell command (with none, the checks): on a sandboxed copy if that will do, else once "
    "the user approves. outside: skip the sandbox. background: for a server or watcher.",
    frozenset({Capability.RUN}),
)
BUILT_IN = (ARCHITECT, EXPLORER, CODER, SOLO)


def registry(own: Iterable[Role] = ()) -> dict[str, Role]:
    return {role.card.name: role for role in (*BUILT_IN, *own)}


def workers(roles: dict[str, Role]) -> list[Role]:
    """The roles that Architect can delegate to."""
    return [role for role in roles.values() if role not in (ARCHITECT, SOLO)]
