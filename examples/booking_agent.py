"""An agent that is done only when a table is really booked. Usage: booking_agent.py MODEL [URL]"""

import asyncio
import sys

from agents.api import Agent, Arguments, Run, RunState, Status, Tool, Verdict, run_agent
from protoagent.api import open_model


class Book(Arguments):
    """Book a table."""

    guests: int
    time: str


async def book(arguments: Book, run: Run) -> str:
    run.state.notes["booking"] = arguments.model_dump()
    return f"Booked for {arguments.guests} at {arguments.time}."


class Booked:
    def judge(self, state: RunState, answer: str) -> Verdict:
        if "booking" in state.notes:
            return Verdict(Status.COMPLETED)
        return Verdict(Status.INCOMPLETE, "Nothing is booked.", nudge="Call the book tool.")


async def main(spec: str, base_url: str | None = None) -> None:
    async with open_model(spec, base_url=base_url) as model:
        host = Agent("host", "You take a restaurant's bookings.", model, [Tool("book", Book, book)])
        report = await run_agent("A table for two at 19:30, please.", host, Booked())
    print(report.status, report.answer)


asyncio.run(main(*sys.argv[1:]))
