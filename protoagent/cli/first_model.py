"""The offer that is made when no model is configured."""

import asyncio
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from getpass import getpass

from agents.core.errors import ConfigError, ProtoAgentError
from agents.core.events import Listener
from protoagent.cli.download_bar import DownloadBar
from protoagent.cli.models import offer_lines
from protoagent.cli.styles import say
from protoagent.cli.terminal import TerminalUser
from protoagent.services.consent import ConsentRequest
from protoagent.services.model_selection import ModelSelector, SelectedModel
from protoagent.services.models import Offer, discover
from protoagent.services.options import Options
from protoagent.settings.config import Config

_SHOWN_WITHOUT_TERMINAL = 8


class _Prompts:
    async def consent(self, request: ConsentRequest) -> bool:
        return await TerminalUser(shows_actions=False).confirm(f"{request.title} {request.text}")

    async def api_key(self, provider: str) -> str | None:
        return getpass(f"API key for {provider}: ").strip()

    @contextmanager
    def progress(self) -> Iterator[Listener]:
        with DownloadBar() as bar:
            yield bar.on_event


def choose_model(config: Config, options: Options) -> str:
    """Ask until a model is ready, and keep it as the default. An address is not kept."""
    selector, base_url = ModelSelector(config, options), options.base_url
    found = asyncio.run(selector.models_of("compatible") if base_url else discover(config))
    offers = [offer for offer in found if not offer.needs_key]
    if not offers:
        raise ConfigError("That server lists no models. Name one with --model compatible/NAME.")
    if not (sys.stdin and sys.stdin.isatty()):
        raise ConfigError(_how_to_choose(offers, base_url))
    say("No model is chosen yet.")
    while (selected := _select(selector, _pick(offers))) is None:
        pass
    if selected.is_default:
        say(f"{selected.spec} is now the default. Pass --model for another.", "dim")
    return selected.spec


def _how_to_choose(offers: list[Offer], base_url: str | None) -> str:
    first = offers[0]
    flags = ["--model", first.spec + "NAME" * first.is_vendor]
    flags += ["--base-url", base_url] if base_url else []
    return "\n".join(
        [
            "No model is chosen, and there is no terminal to ask at. Name one, for example:",
            f'  protoagent run "TASK" {shlex.join(flags)}',
            "`protoagent models` lists them all. Among them:",
            *(f"  {line}" for line in offer_lines(offers[:_SHOWN_WITHOUT_TERMINAL])),
        ]
    )


def _pick(offers: list[Offer]) -> Offer:
    numbered = {str(number): offer for number, offer in enumerate(offers, 1)}
    for number, line in zip(numbered, offer_lines(offers), strict=True):
        say(f"{number:>3}. {line}")
    choices = numbered | {offer.spec.lower(): offer for offer in offers}
    while (answer := _ask("Which one? [1; q to quit] ") or "1") not in choices:
        say(f"Answer with a number from 1 to {len(offers)}.")
    return choices[answer]


def _select(selector: ModelSelector, offer: Offer) -> SelectedModel | None:
    """None to offer the list again."""
    try:
        if offer.is_vendor:
            if not (listed := asyncio.run(selector.models_of(offer.provider))):
                raise ConfigError(f"{offer.provider} lists no models.")
            offer = _pick(listed)
        selected = asyncio.run(selector.select_model(offer, _Prompts()))
    except _Quit:
        raise
    except ProtoAgentError as error:
        say(str(error), "red")
        return None
    if selected is None:
        say("Nothing was downloaded.")
    return selected


class _Quit(ConfigError):
    """The user left without choosing."""


def _ask(question: str) -> str:
    say(question, "yellow", end="")
    line = sys.stdin.readline()
    if not line or line.strip().lower() == "q":
        raise _Quit("No model was chosen. Name one with --model PROVIDER/NAME.")
    return line.strip().lower()
