"""The two ways in which a guided step fails: through the request, or through the reply."""

WAY_OUT = "Name the function, or tag the place as @path::name or @path:10-20."


class Unclear(Exception):
    """The request does not show where or what to change. The message tells the user why."""


class Rejected(Exception):
    """The reply cannot be used. The message is for the user, and `advice` for the model."""

    def __init__(self, fault: str, advice: str = "") -> None:
        super().__init__(fault)
        self.advice = advice or fault
