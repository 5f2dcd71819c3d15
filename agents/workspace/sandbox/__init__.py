"""Where unapproved code runs: on a copy of the project, with nothing else in reach."""

from agents.workspace.sandbox.lazy import LazySandbox
from agents.workspace.sandbox.protocol import Sandbox, SandboxJob, SandboxResult

__all__ = ["LazySandbox", "Sandbox", "SandboxJob", "SandboxResult"]
