"""The offer that is made when no model is configured."""

import asyncio
import shlex
import sys

from agents.core.errors import ConfigError, ProtoAgentError
from protoagent.cli.models import download, offer_lines
from protoagent.cli.styles import say
from protoagent.services.models import Offer, discover, models_of
from protoagent.settings.config import Config, save_setting

_SHOWN_WITHOUT_TERMINAL = 8


def choose_model(config: Config, base_url: str | None = None) -> str:
    """Ask until a model is ready, and keep it as the default. An address is not kept."""
    found = asyncio.run(models_of("compatible", config, base_url) if base_url else discover(config))
    offers = [offer for offer in found if not offer.needs_key]
    if not offers:
        raise ConfigError("That server lists no models. Name one with --model compatible/NAME.")
    if not (sys.stdin and sys.stdin.isatty()):
        raise ConfigError(_how_to_choose(offers, base_url))
    say("No model is chosen yet.")
    while (spec := _prepare(_pick(offers), config)) is None:
        pass
    if not base_url:
        save_setting("model", spec)
        say(f"{spec} is now the default. Pass --model for another.", "dim")
    return spec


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


def _prepare(offer: Offer, config: Config) -> str | None:
    """The model's name once it can be used, or None to offer the list again."""
    try:
        if offer.is_vendor:
            if listed := asyncio.run(models_of(offer.provider, config)):
                return _pick(listed).spec
            say(f"{offer.provider} lists no models.", "red")
            return None
        if offer.needs_download:
            if _ask(f"Download {offer.spec} ({offer.summary})? [y/n] ") not in ("y", "yes"):
                say("Nothing was downloaded.")
                return None
            download(offer.spec, config)
    except _Quit:
        raise
    except ProtoAgentError as error:
        say(str(error), "red")
        return None
    return offer.spec


class _Quit(ConfigError):
    """The user left without choosing."""


def _ask(question: str) -> str:
    say(question, "yellow", end="")
    line = sys.stdin.readline()
    if not line or line.strip().lower() == "q":
        raise _Quit("No model was chosen. Name one with --model PROVIDER/NAME.")
    return line.strip().lower()
