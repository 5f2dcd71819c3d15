"""`protoagent sessions`: the stored conversations."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from protoagent.cli.options import Cwd, Json

app = typer.Typer(help="List, show, fork, export and import conversations.", no_args_is_help=True)

Id = Annotated[str, typer.Argument(metavar="ID", help="A conversation's id, or its start.")]
IdOrLatest = Annotated[
    str | None,
    typer.Argument(metavar="[ID]", help="An id, or its start; by default, the project's latest."),
]
Everywhere = Annotated[bool, typer.Option("--all", help="Those of every project.")]


@app.command("list")
def list_conversations(
    search: Annotated[
        str, typer.Option(metavar="WORDS", help="Only those that mention all these words.")
    ] = "",
    everywhere: Everywhere = False,
    as_json: Json = False,
    cwd: Cwd = Path(),
) -> None:
    """List the project's conversations, the newest first."""
    from protoagent.cli.styles import say
    from protoagent.services import conversations
    from protoagent.services.display import plural
    from protoagent.services.reports import local_time

    found = conversations.list_conversations(cwd, search, everywhere=everywhere)
    if as_json:
        print(json.dumps([asdict(listing) for listing in found]))
        return
    for each in found:
        facts = f"{each.id}  {local_time(each.updated)}  {plural(each.turns, 'turn'):>9}"
        say(f"{facts}  {each.title}" + f"  ({each.project})" * everywhere, to=sys.stdout)
    if not found:
        say("No conversations." if everywhere else f"No conversations in {cwd}. Try --all.")


@app.command()
def show(id: IdOrLatest = None, as_json: Json = False, cwd: Cwd = Path()) -> None:
    """Show a conversation's turns, numbered as `fork` counts them."""
    from protoagent.cli.styles import say
    from protoagent.services import conversations
    from protoagent.services.reports import local_time

    listing = conversations.describe(cwd, id)
    turns = conversations.past_turns(cwd, listing.id)
    if as_json:
        full = [vars(turn) | {"run": turn.run and turn.run.model_dump()} for turn in turns]
        print(json.dumps(asdict(listing) | {"history": full}))
        return
    lines = [listing.title, f"Conversation {listing.id} in {listing.project}"]
    for turn in turns:
        lines += ["", f"Turn {turn.number}, {local_time(turn.timestamp)}"]
        lines += (f"> {line}" for line in turn.request.split("\n"))
        lines += [turn.answer or "(no answer)"]
        lines += (f"  {fact}" for fact in conversations.turn_facts(turn.run)) if turn.run else ()
    if not turns:
        lines += ["", *conversations.timeline_lines(listing.id)]
    say("\n".join(lines), to=sys.stdout)


@app.command()
def rename(
    id: Id, title: Annotated[str, typer.Argument(metavar="TITLE")], cwd: Cwd = Path()
) -> None:
    """Give a conversation a title."""
    from protoagent.services import conversations

    conversations.rename(cwd, id, title)


@app.command()
def fork(
    id: IdOrLatest = None,
    turn: Annotated[
        int | None, typer.Option(metavar="N", help="Keep turns 1 to N; by default, all.")
    ] = None,
    cwd: Cwd = Path(),
) -> None:
    """Copy a conversation, and print the copy's id."""
    from protoagent.services import conversations

    print(conversations.fork(cwd, id, turn))


@app.command()
def export(
    id: IdOrLatest = None,
    markdown: Annotated[bool, typer.Option("--markdown", help="Write Markdown instead.")] = False,
    cwd: Cwd = Path(),
) -> None:
    """Write a conversation to standard output, as a pi session file."""
    from protoagent.cli.styles import say
    from protoagent.services.transfer import export_conversation

    say(export_conversation(cwd, id, markdown=markdown), to=sys.stdout, end="")


@app.command("import")
def import_file(
    file: Annotated[Path, typer.Argument(metavar="FILE", exists=True, dir_okay=False)],
    cwd: Cwd = Path(),
) -> None:
    """Read a pi session file into the project's conversations, and print the new id."""
    from protoagent.services.transfer import import_conversation

    print(import_conversation(cwd, file))


@app.command()
def delete(id: Id, cwd: Cwd = Path()) -> None:
    """Delete a conversation and its timeline. The reports of its runs stay."""
    from protoagent.services import conversations

    print(f"Deleted conversation {conversations.delete(cwd, id)}.")
