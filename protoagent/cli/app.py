"""The `protoagent` command's process, from its start to its exit."""

import gc
import io
import os
import sys

from agents.core.errors import ConfigError, ProtoAgentError


def main() -> None:
    # Start-up allocates much and frees little, so the usual threshold only wastes its time.
    gc.set_threshold(100_000)
    from protoagent.cli.commands import app_for
    from protoagent.services.display import visible

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app_for(sys.argv[1:])()
    except BrokenPipeError:
        os._exit(1)
    except Exception as error:
        from context_loom.errors import LoomError

        if not isinstance(error, ProtoAgentError | LoomError | OSError):
            raise
        print(f"protoagent: {visible(str(error))}", file=sys.stderr)
        sys.exit(2 if isinstance(error, ConfigError) else 1)
    finally:
        gc.freeze()  # Spares the interpreter a last search of every object as it exits.
