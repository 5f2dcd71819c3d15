"""From a model's reply to the file's new text, or to the reason why it is refused."""
