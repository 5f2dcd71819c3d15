import pytest
from support.tui import change, opened
from textual import events


@pytest.mark.parametrize("away", [True, False])
async def test_a_waiting_review_rings_and_notifies_only_someone_who_is_away(
    shop, monkeypatch, away
):
    sent = []
    monkeypatch.setattr("protoagent.tui.attention.send", lambda app, text: sent.append(text))
    async with opened(shop, *change(("pricing.py", "EUR", "USD"))) as tui:
        monkeypatch.setattr(tui.app, "bell", lambda: sent.append("\a"))
        if away:
            await tui.deliver(events.AppBlur())
        tui.app.chat.inbox.put_nowait("Change the currency")
        await tui.dialog("Review")
    title = f"Waiting for you · {shop.name} · ProtoAgent"
    assert (sent.count("\a"), f"\x1b]0;{title}\x1b\\" in sent) == (1, True)
    assert [text for text in sent if text.startswith("\x1b]9;")] == [f"\x1b]9;{title}\x1b\\"] * away
