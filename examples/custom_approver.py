"""The deck, with a program as its reviewer. Usage: custom_approver.py TASK MODEL [URL]"""

import asyncio
import sys
from pathlib import Path

from agents.api import ApprovalDecision, Ports, RunAction, run_task
from protoagent.api import open_model

LONGEST_DIFF = 40


class SmallDiffsOnly:
    async def decide(self, action: RunAction) -> ApprovalDecision:
        if action.artifact.media_type != "text/x-diff" or action.caution:
            return ApprovalDecision.deny(action)
        if action.artifact.content.count("\n") > LONGEST_DIFF:
            return ApprovalDecision.deny(action, f"Keep the diff under {LONGEST_DIFF} lines.")
        return ApprovalDecision.approve(action)


async def main(task: str, spec: str, base_url: str | None = None) -> None:
    async with open_model(spec, base_url=base_url) as model:
        report = await run_task(task, Path.cwd(), model, Ports(approver=SmallDiffsOnly()))
    print(report.status, report.receipt.changed)


asyncio.run(main(*sys.argv[1:]))
