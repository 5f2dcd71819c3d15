"""The runtime's public names. All others may change between releases."""

from agents.core.actions import (
    ApprovalDecision,
    ApprovalMode,
    CapabilityPolicy,
    RunAction,
)
from agents.core.agent import Agent
from agents.core.errors import ProtoAgentError, ProviderError, ToolError
from agents.core.events import RunEvent
from agents.core.messages import ToolCall, ToolResultMessage
from agents.core.outcome import Status, Verdict
from agents.core.protocols import Approver, Contract, Hook, Ports, Provider
from agents.core.report import RunReport
from agents.core.run import Run
from agents.core.state import RunState
from agents.core.tools import Arguments, Tool
from agents.deck.library import run_agent, run_task

__all__ = [
    "Agent",
    "ApprovalDecision",
    "ApprovalMode",
    "Approver",
    "Arguments",
    "CapabilityPolicy",
    "Contract",
    "Hook",
    "Ports",
    "ProtoAgentError",
    "Provider",
    "ProviderError",
    "Run",
    "RunAction",
    "RunEvent",
    "RunReport",
    "RunState",
    "Status",
    "Tool",
    "ToolCall",
    "ToolError",
    "ToolResultMessage",
    "Verdict",
    "run_agent",
    "run_task",
]
