"""`protoagent runs`: the records of past runs."""

import json
import sys
from dataclasses import asdict
from pathlib import Path

import typer

from protoagent.cli.options import Cwd, Json
from protoagent.cli.run import resume
from protoagent.cli.sessions import Everywhere, IdOrLatest

app = typer.Typer(help="List, show, replay and resume runs.", no_args_is_help=True)


@app.command("list")
def list_runs(everywhere: Everywhere = False, as_json: Json = False, cwd: Cwd = Path()) -> None:
    """List the project's runs, the newest first."""
    from protoagent.cli.styles import say
    from protoagent.services import reports

    found = reports.list_runs(cwd, everywhere=everywhere)
    if as_json:
        print(json.dumps([asdict(run) for run in found]))
        return
    for run in found:
        facts = f"{run.id}  {reports.local_time(run.started)}  {run.status:<11}"
        say(f"{facts}  {run.title}" + f"  ({run.project})" * everywhere, to=sys.stdout)
    if not found:
        say("No runs." if everywhere else f"No runs in {cwd}. Try --all.")


@app.command()
def show(id: IdOrLatest = None, as_json: Json = False, cwd: Cwd = Path()) -> None:
    """Show a run's report."""
    from protoagent.services.reports import report_json, report_lines

    print(report_json(cwd, id) if as_json else "\n".join(report_lines(cwd, id)))


@app.command()
def replay(id: IdOrLatest = None, as_json: Json = False, cwd: Cwd = Path()) -> None:
    """Print a run again from its record. No model is asked, and nothing is changed."""
    from protoagent.cli.printer import Printer, print_json
    from protoagent.cli.styles import say
    from protoagent.services.reports import replay_events

    listener, last = print_json if as_json else Printer().on_event, None
    for last in replay_events(cwd, id):
        listener(last)
    if last is None or last.type != "run_finished":
        say("The record ends here: this run has not finished.", "yellow")


app.command()(resume)
