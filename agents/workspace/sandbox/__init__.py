"""Where unapproved code runs: on a copy of the project, with nothing else in reach."""

from agents.workspace.sandbox.project import ProjectSandbox
from agents.workspace.sandbox.protocol import Sandbox, SandboxJob, SandboxResult

__all__ = ["ProjectSandbox", "Sandbox", "SandboxJob", "SandboxResult"]
