"""What a conversation has used, from the receipts of its runs."""

from agents.core.outcome import Spend
from protoagent.services.conversations import timeline
from protoagent.services.display import plural
from protoagent.storage.stores import run_store


def spending_lines(session_id: str) -> list[str]:
    run_ids = {turn.run_id for turn in timeline(session_id)}
    if not run_ids:
        return ["No run has finished in this conversation."]
    folders = [run_store().folder(run_id) for run_id in run_ids]
    receipts = [folder.report().receipt for folder in folders if folder.path.exists()]
    spends = [pair for receipt in receipts for pair in receipt.agents.items()]
    lines = [f"{plural(len(receipts), 'run')}: {_total([spend for _, spend in spends])}"]
    for role in sorted({role for role, _ in spends}):
        lines.append(f"{role.capitalize()}: {_total([s for name, s in spends if name == role])}")
    if gone := len(run_ids) - len(receipts):
        lines.append(f"Not counted: {plural(gone, 'older run')}, whose reports were cleared.")
    return lines


def _total(spends: list[Spend]) -> str:
    sent, cached, written = (
        sum(getattr(spend.usage, kind) for spend in spends)
        for kind in ("prompt", "cache_read", "output")
    )
    costs = [spend.cost for spend in spends if spend.cost is not None]
    money = f"${sum(costs):.4f}" if costs else "no known price"
    money += " where the price is known" * (0 < len(costs) < len(spends))
    tokens = f"{sent:,} tokens in" + f" ({cached:,} cached)" * bool(cached) + f", {written:,} out"
    return f"{plural(sum(spend.requests for spend in spends), 'request')}, {tokens}, {money}"
