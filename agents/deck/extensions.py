"""What users add to the deck."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import field
from typing import Any

from agents.core.tools import Tool, Toolbox
from agents.deck.conventions import Conventions
from agents.deck.remote import RemoteAgent
from agents.deck.roles import Role
from agents.deck.templates import Sections
from agents.frozen import frozen


@frozen
class Extensions:
    roles: Sequence[Role] = ()
    remote_agents: Sequence[RemoteAgent] = ()
    prompts: Mapping[str, Sections] = field(default_factory=dict)
    """By role: sections that replace or add to its own. An empty one removes it."""
    conventions: Conventions = field(default_factory=Conventions)
    catalogue: str = ""
    """For the prompt of every role that calls tools: what the shared tools can load."""
    toolbox_catalogue: str = ""
    """For the lead's prompt: what its toolboxes hold."""
    shared_tools: Sequence[Tool[Any]] = ()
    lead_tools: Sequence[Tool[Any]] = ()
    toolboxes: Sequence[Toolbox] = ()
    """The lead's."""
    recall: Callable[[str], str] | None = None
    """Given the request, remembered facts to go with its evidence."""
    warnings: Sequence[str] = ()
