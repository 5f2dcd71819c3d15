"""What is printed once the screen has closed."""

import shlex
from pathlib import Path

from protoagent.services.session import Session


def resume_hint(session: Session) -> str:
    """The command that opens this conversation again as it is now, from the user's folder."""
    options, words = session.options, ["protoagent", "--session", session.tasks.conversation.id]
    if session.root != Path.cwd().resolve():
        words += ["--cwd", str(session.root)]
    if options.model and options.model == session.models.spec:
        words += ["--model", options.model]
        words += ["--base-url", options.base_url] if options.base_url else []
    return f"To go on with this conversation: {shlex.join(words)}"
