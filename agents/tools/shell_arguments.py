"""The arguments of the tools that run commands."""

from pydantic import NonNegativeFloat

from agents.core.arguments import FamiliarArguments, Unlisted

# Some assistants count `timeout` in milliseconds. No default limit is anywhere near 1,000 seconds.
_FEWEST_MILLISECONDS = 1_000


class Timed(FamiliarArguments):
    timeout: Unlisted[NonNegativeFloat] = 0
    timeout_ms: Unlisted[NonNegativeFloat] = 0
    timeout_seconds: Unlisted[NonNegativeFloat] = 0

    @property
    def seconds(self) -> float:
        """The time limit that the call asks for; 0 for none."""
        scale = 1_000 if self.timeout >= _FEWEST_MILLISECONDS else 1
        return self.timeout_seconds or self.timeout_ms / 1_000 or self.timeout / scale


class SandboxShell(Timed):
    """Try your edits: run a command on a throwaway copy of the project, with no network."""

    command: str
    workdir: Unlisted[str] = "."

    other_spellings = {
        "command": "cmd",
        "workdir": "cwd working_directory working_dir directory dir dir_path",
        "timeout_seconds": "timeout_s timeout_sec timeout_secs",
    }


class Shell(SandboxShell):
    """Run a shell command, on a sandboxed copy if that will do, else once the user approves.
    outside: skip the sandbox. background: for a server or watcher."""

    outside: bool = False
    background: bool = False

    other_spellings = {
        **SandboxShell.other_spellings,
        "outside": "dangerously_disable_sandbox with_escalated_permissions",
        "background": "run_in_background is_background",
    }


class Verify(Shell):
    command: str = ""


class JobCommand(Timed):
    """Read a background job's new output, or stop it."""

    id: int
    stop: bool = False

    other_spellings = {"id": "job job_id bash_id shell_id task_id", "stop": "kill"}
