"""`protoagent models`, with `pull` and `probe`."""

from typing import TYPE_CHECKING, Annotated

import typer

from protoagent.cli.options import BaseUrl, Json

if TYPE_CHECKING:
    from protoagent.services.models import Offer

app = typer.Typer(rich_markup_mode=None)

_WIDEST_COLUMN = 60


@app.callback(invoke_without_command=True)
def models(
    invocation: typer.Context,
    provider: Annotated[
        str | None, typer.Option("--provider", metavar="NAME", help="List this provider alone.")
    ] = None,
    base_url: BaseUrl = None,
    as_json: Json = False,
) -> None:
    """List the models that can be reached or downloaded."""
    if invocation.invoked_subcommand:
        return
    import asyncio
    import json
    import sys
    from dataclasses import asdict

    from protoagent.cli.styles import say
    from protoagent.services import models as service
    from protoagent.settings.config import load_config

    config = load_config(None)
    if provider or base_url:
        listed = service.models_of((provider or "compatible").lower(), config, base_url)
        found = service.ModelSurvey(asyncio.run(listed))
    else:
        found = asyncio.run(service.survey(config, ask_vendors=True))
    offers = [offer for offer in found.offers if not offer.is_vendor]
    if as_json:
        print(json.dumps({"models": list(map(asdict, offers)), "problems": found.problems}))
        return
    for offer, line in zip(offers, offer_lines(offers), strict=True):
        say(f"{'*' if offer.spec == config.model else ' '} {line}", to=sys.stdout)
    if not offers:
        say("No models were found.")
    if keyless := [offer.provider for offer in found.offers if offer.needs_key]:
        say(f"With a key, also: {', '.join(keyless)}.", "dim")
    for problem in found.problems:
        say(problem, "yellow")


@app.command()
def pull(
    spec: Annotated[str, typer.Argument(metavar="SPEC", help="embedded/NAME or ollama/NAME.")],
    base_url: BaseUrl = None,
) -> None:
    """Download a model."""
    import asyncio
    import sys

    from protoagent.cli.download_bar import DownloadBar
    from protoagent.cli.styles import say
    from protoagent.services import models as service
    from protoagent.settings.config import load_config

    with DownloadBar() as bar:
        asyncio.run(service.pull(spec, load_config(None), bar.on_event, base_url))
    say(f"{spec} is ready.", to=sys.stdout)


@app.command()
def probe(
    spec: Annotated[str, typer.Argument(metavar="SPEC", help="The model, as PROVIDER/NAME.")],
    base_url: BaseUrl = None,
    as_json: Json = False,
) -> None:
    """Measure a model's speed and tool calls, and save the profile that suits it."""
    import asyncio
    import json
    import sys
    from dataclasses import asdict

    from agents.core.events import Notice, Progress, RunEvent
    from protoagent.cli.download_bar import DownloadBar
    from protoagent.cli.styles import say
    from protoagent.services import probe as service
    from protoagent.settings.config import load_config

    def show(task: service.TaskResult) -> None:
        outcome = "passed" if task.passed else "failed"
        calls = f"{task.calls - task.failed_calls} of {task.calls} tool calls worked"
        calls = calls if task.calls else "no tool was called"
        line = f"{task.name}: {outcome} in {task.seconds:g} s; {calls}"
        say(line, to=sys.stderr if as_json else sys.stdout)

    def hear(event: RunEvent) -> None:
        if isinstance(event, Notice):
            say(event.text, "yellow")
        elif isinstance(event, Progress) and event.phase == "downloading":
            bar.on_event(event)

    with DownloadBar() as bar:
        result = asyncio.run(service.probe(spec, load_config(None), base_url, hear, show))
    if as_json:
        print(json.dumps(asdict(result)))
        return
    if result.tokens_per_second:
        first = f"the first after {result.first_token_seconds:g} s"
        say(f"Speed: {result.tokens_per_second:g} tokens a second, {first}.", to=sys.stdout)
    say(f"Saved: `auto` now gives {result.spec} the {result.profile} profile.", to=sys.stdout)


def offer_lines(offers: "list[Offer]") -> list[str]:
    width = min(max((len(offer.spec) for offer in offers), default=0), _WIDEST_COLUMN)
    return [f"{offer.spec:{width}}  {offer.summary}" for offer in offers]
