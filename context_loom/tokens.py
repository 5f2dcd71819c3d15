"""Estimate how much of a model's window a text takes, without a tokenizer."""


def estimate_tokens(text: str) -> int:
    """Count a token per four ASCII characters, and about one per other character.

    The estimate for a joined text is never above the sum for its parts.
    """
    extra_bytes = len(text.encode("utf-8", "replace")) - len(text)
    return (len(text) + 2 * extra_bytes + 3) // 4
