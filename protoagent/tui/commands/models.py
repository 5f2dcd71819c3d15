"""The command that chooses a model: picker, key, download, and the warning before remote."""

from collections.abc import Sequence

from rich.text import Text

from agents.core.errors import ProtoAgentError
from protoagent.services.models import Offer, pull
from protoagent.services.switching import Switchboard, use_key
from protoagent.tui.desk import Desk
from protoagent.tui.screens.picker import Picked, Picker, Row
from protoagent.tui.screens.prompts import Choice, Question
from protoagent.tui.view.canvas import literal

KEYS = {"Enter": "use", "Ctrl+R": "use for one role", "Ctrl+K": "enter a key"}


async def choose_model(desk: Desk, argument: str) -> None:
    """The argument is nothing, `SPEC`, or `ROLE SPEC`."""
    board = Switchboard(desk.session.config, desk.session.options)
    first, _, rest = argument.partition(" ")
    if not argument:
        await _browse(desk, board)
    elif rest and "/" not in first:
        if first.lower() not in (roles := board.role_names(desk.session.project.extensions)):
            raise ProtoAgentError(f"There is no role {first}. Choose one of {', '.join(roles)}.")
        await _use(desk, board, await board.offer_for(rest), first.lower())
    else:
        await _use(desk, board, await board.offer_for(argument), None)


async def _browse(desk: Desk, board: Switchboard) -> None:
    async def rows() -> list[Row[Offer | str]]:
        found = await board.survey()
        for problem in found.problems:
            desk.say(problem, "warning")
        return _rows(desk, found.offers)

    heading = "Models" if desk.session.models.spec else "Choose a model to start with"
    hint = "Type to search, or PROVIDER/NAME for any other"
    picked = await desk.ask(Picker(heading, rows, KEYS, _typed_spec, hint))
    while picked:
        value = picked.value
        offer = await board.offer_for(value) if isinstance(value, str) else value
        wants_key = picked.key == "ctrl+k" or (offer.is_vendor and offer.needs_key)
        if wants_key and not await _enter_key(desk, offer.provider):
            return
        if offer.is_vendor:
            picked = await _vendors_model(desk, board, offer.provider)
        elif picked.key != "ctrl+r":
            await _use(desk, board, offer, None, has_key=wants_key)
            return
        else:
            roles = [Row(name, name) for name in board.role_names(desk.session.project.extensions)]
            if role := await desk.ask(Picker(f"{offer.spec} for which role?", roles)):
                await _use(desk, board, offer, role.value)
            return


async def _vendors_model(
    desk: Desk, board: Switchboard, provider: str
) -> Picked[Offer | str] | None:
    async def rows() -> list[Row[Offer | str]]:
        return _rows(desk, await board.models_of(provider))

    def typed(name: str) -> Row[Offer | str] | None:
        return _typed_spec(f"{provider}/{name.removeprefix(f'{provider}/')}")

    return await desk.ask(Picker(f"Models at {provider}", rows, KEYS, typed))


async def _use(
    desk: Desk, board: Switchboard, offer: Offer, role: str | None, *, has_key: bool = False
) -> None:
    if not offer.local and not await _may_go_remote(desk, offer):
        return
    if offer.needs_key and not has_key and not await _enter_key(desk, offer.provider):
        return
    if offer.needs_download and not await _may_download(desk, offer):
        return
    desk.chat.pulse.start("Connecting")
    if offer.needs_download:
        await pull(offer.spec, board.config, desk.on_event, board.address(offer.provider))
    await desk.session.models.switch(offer.spec, role)
    if role:
        desk.say(f"{role.capitalize()} now uses {offer.spec}.", "good")
    else:
        kept = board.keep_as_default(offer.spec)
        desk.say(f"Now using {offer.spec}{', at the next start too' * kept}.", "good")


async def _may_go_remote(desk: Desk, offer: Offer) -> bool:
    models = desk.session.models
    if desk.allows_remote or models.spec is None or (models.info and not models.info.local):
        return True
    warning = literal(
        f"{offer.spec} is remote. It will be sent this conversation so far, "
        "and whatever code the agents read."
    )
    keys = {"y": "switch", "n": "stay"}
    desk.allows_remote = await desk.ask(Choice("Leave this machine?", warning, keys=keys)) == "y"
    return desk.allows_remote


async def _may_download(desk: Desk, offer: Offer) -> bool:
    content = literal(offer.spec, "bold"), literal(offer.summary, "muted")
    keys = {"y": "download", "n": "not now"}
    return await desk.ask(Choice("Download this model?", *content, keys=keys)) == "y"


async def _enter_key(desk: Desk, provider: str) -> bool:
    where = literal("Paste the key. It is kept in keys.toml, which only you can read.")
    if key := await desk.ask(Question(f"API key for {provider}", where, secret=True)):
        await use_key(desk.session.models, provider, key)
    return bool(key)


def _typed_spec(text: str) -> Row[Offer | str] | None:
    provider, _, name = text.partition("/")
    return Row(text, text, Text("as typed", "muted")) if provider and name else None


def _rows(desk: Desk, offers: Sequence[Offer]) -> list[Row[Offer | str]]:
    in_use = desk.session.models.spec
    return [
        Row(
            offer,
            offer.spec + "…" * offer.is_vendor,
            _facts(offer, offer.spec == in_use),
            f"{offer.spec}\n{offer.summary}",
        )
        for offer in offers
    ]


def _facts(offer: Offer, in_use: bool) -> Text:
    window = offer.window or 0
    tokens = f"{window // (1024 if window % 1000 else 1000)}k" if window else ""
    size = f"{offer.size / 1e9:.1f} GB" if offer.size else ""
    states = {"in use": in_use, "needs key": offer.needs_key, "download": offer.needs_download}
    state = next((name for name, holds in states.items() if holds), "ready")
    return Text.assemble(
        (f"{tokens:>5} {size:>7}  ", "muted"),
        ("local   ", "good") if offer.local else ("remote  ", "warning"),
        (f"{state:9}", "accent" if in_use else "muted"),
    )
