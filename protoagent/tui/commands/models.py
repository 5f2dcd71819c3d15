"""The command that chooses a model: its pickers and dialogs."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from rich.text import Text

from agents.core.errors import ProtoAgentError
from agents.core.events import Listener
from protoagent.services.consent import ConsentRequest
from protoagent.services.models import Offer, recent_specs
from protoagent.tui.controller import ChatController
from protoagent.tui.screens.picker import Picked, Picker, Row
from protoagent.tui.screens.prompts import Choice, InputDialog
from protoagent.tui.view.canvas import literal

KEYS = {"Enter": "use", "Ctrl+R": "use for one role", "Ctrl+K": "enter a key"}


@dataclass(frozen=True)
class _Prompts:
    controller: ChatController

    async def consent(self, request: ConsentRequest) -> bool:
        keys = {"y": request.yes, "n": request.no}
        return (
            await self.controller.ask(Choice(request.title, literal(request.text), keys=keys))
            == "y"
        )

    async def api_key(self, provider: str) -> str | None:
        where = literal("Paste the key. It is kept in keys.toml, which only you can read.")
        return await self.controller.ask(InputDialog(f"API key for {provider}", where, secret=True))

    @contextmanager
    def progress(self) -> Iterator[Listener]:
        self.controller.chat.progress_row.start("Connecting")
        yield self.controller.on_event


async def choose_model(controller: ChatController, argument: str) -> None:
    """The argument is nothing, `SPEC`, or `ROLE SPEC`."""
    first, _, rest = argument.partition(" ")
    if not argument:
        await _browse(controller)
    elif rest and "/" not in first:
        if first.lower() not in (roles := _role_names(controller)):
            raise ProtoAgentError(f"There is no role {first}. Choose one of {', '.join(roles)}.")
        await _use(controller, await controller.selector.offer_for(rest), first.lower())
    else:
        await _use(controller, await controller.selector.offer_for(argument), None)


async def _browse(controller: ChatController) -> None:
    async def rows() -> list[Row[Offer | str]]:
        found = await controller.selector.survey()
        for problem in found.problems:
            controller.say(problem, "warning")
        listed, recent = {offer.spec: offer for offer in found.offers}, []
        for spec in await asyncio.to_thread(recent_specs):
            with suppress(ProtoAgentError):
                offer = listed.get(spec) or await controller.selector.offer_for(spec)
                # A server on this machine that does not list it any more cannot serve it.
                recent += [offer] * (spec in listed or not offer.local)
        return offer_rows(found.offers, controller.session.models.spec, recent)

    heading = "Models" if controller.session.models.spec else "Choose a model to start with"
    hint = "Type to search, or PROVIDER/NAME for any other"
    picked = await controller.ask(Picker(heading, rows, KEYS, _typed_spec, hint))
    while picked:
        value = picked.value
        offer = await controller.selector.offer_for(value) if isinstance(value, str) else value
        wants_key = picked.key == "ctrl+k" or (offer.is_vendor and offer.needs_key)
        if wants_key and not await controller.selector.enter_key(
            offer.provider, _Prompts(controller)
        ):
            return
        if offer.is_vendor:
            picked = await _vendors_model(controller, offer.provider)
        elif picked.key != "ctrl+r":
            await _use(controller, offer, None)
            return
        else:
            roles = [Row(name, name) for name in _role_names(controller)]
            if role := await controller.ask(Picker(f"{offer.spec} for which role?", roles)):
                await _use(controller, offer, role.value)
            return


async def _vendors_model(controller: ChatController, provider: str) -> Picked[Offer | str] | None:
    async def rows() -> list[Row[Offer | str]]:
        offers = await controller.selector.models_of(provider)
        return offer_rows(offers, controller.session.models.spec)

    def typed(name: str) -> Row[Offer | str] | None:
        return _typed_spec(f"{provider}/{name.removeprefix(f'{provider}/')}")

    return await controller.ask(Picker(f"Models at {provider}", rows, KEYS, typed))


async def _use(controller: ChatController, offer: Offer, role: str | None) -> None:
    selected = await controller.selector.select_model(offer, _Prompts(controller), role)
    if selected and role:
        controller.say(f"{role.capitalize()} now uses {offer.spec}.", "good")
    elif selected:
        controller.say(
            f"Now using {offer.spec}{', at the next start too' * selected.is_default}.", "good"
        )


def _role_names(controller: ChatController) -> list[str]:
    return [role.card.name for role in controller.session.tasks.roles]


def _typed_spec(text: str) -> Row[Offer | str] | None:
    provider, _, name = text.partition("/")
    return Row(text, text, Text("as typed", "muted")) if provider and name else None


def offer_rows(
    offers: Sequence[Offer], in_use: str | None, recent: Sequence[Offer] = ()
) -> list[Row[Offer | str]]:
    others = [offer for offer in offers if offer not in recent]
    sections = {
        "Recent": recent,
        "On this machine": [offer for offer in others if offer.local],
        "Hosted": [offer for offer in others if not offer.local],
    }
    return [
        Row(
            offer,
            offer.spec + "…" * offer.is_vendor,
            _facts(offer, offer.spec == in_use),
            f"{offer.spec}\n{offer.summary}{_price_note(offer)}",
            section,
        )
        for section, members in sections.items()
        for offer in members
    ]


def _price_note(offer: Offer) -> str:
    return ", prices for a million tokens in / out" * bool(offer.price)


def _facts(offer: Offer, in_use: bool) -> Text:
    window, price = offer.window or 0, offer.price
    tokens = f"{window // (1024 if window % 1000 else 1000)}k" if window else ""
    size = f"{offer.size / 1e9:.1f} GB" if offer.size else ""
    cost = f"${price.input:.3g}/${price.output:.3g}" if price else size
    states = {"in use": in_use, "needs key": offer.needs_key, "download": offer.needs_download}
    state = next((name for name, holds in states.items() if holds), "ready")
    return Text.assemble(
        ("recommended " * offer.recommended, "good"),
        (f"{tokens:>5} {cost:>7}  ".lstrip(" " * offer.recommended), "muted"),
        ("local   ", "muted") if offer.local else ("remote  ", "warning"),
        (f"{state:9}", "accent" if in_use else "muted"),
    )
