"""Every tunable value of the runtime."""

from agents.frozen import frozen


@frozen
class Settings:
    nudges: int = 1
    """Reminders of an unmet contract, and retries of an empty or cut-off reply."""
    repairs: int = 2
    """Times that a failed check goes back to the agent that made the change."""
    repeats: int = 3
    """Equal calls or failures in a row that draw a warning, and warnings before a stop."""
    delegation_depth: int = 4
    side_by_side: int = 6
    """The most independent calls that run at once, on a remote model."""
    reply_share: float = 0.25
    """Of the window, kept free for the reply."""
    reply_tokens: int = 16_000
    result_share: float = 0.2
    """Of the window, the most that one tool result may fill before it is paged."""
    result_tokens: int = 8_000
    pack_share: float = 0.25
    pack_tokens: int = 4_000
    summary_tokens: int = 800
    command_seconds: float = 600

    def reply_reserve(self, window: int) -> int:
        """The tokens that are kept free for the reply."""
        return min(int(window * self.reply_share), self.reply_tokens)

    def result_limit(self, window: int) -> int:
        return min(int(window * self.result_share), self.result_tokens)
