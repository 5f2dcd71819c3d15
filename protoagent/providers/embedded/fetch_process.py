"""The process that downloads and converts one model."""

import json
import os
import signal
import threading
from contextlib import suppress
from pathlib import Path

from protoagent.providers.embedded.convert import convert
from protoagent.providers.embedded.download import download
from protoagent.providers.embedded.errors import ModelUnavailable
from protoagent.providers.embedded.sources import HubModel, locate


def _send(**message: object) -> None:
    print(json.dumps(message), flush=True)


def _report(label: str, done: int, total: int) -> None:
    _send(progress=[label, done, total])


def _fetch(name: str) -> Path:
    model = locate(name)
    found = download(model, _report) if isinstance(model, HubModel) else model.path
    return convert(found, model.converted, _report) if found.is_dir() else found


def _interrupt_when_input_closes() -> None:
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGINT)


def main() -> None:
    name = json.loads(input())["name"]
    # A shell's background job starts with SIGINT ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=_interrupt_when_input_closes, daemon=True).start()
    try:
        outcome = {"path": str(_fetch(name))}
    except ModelUnavailable as error:
        outcome = {"error": str(error)}
    except OSError as error:
        outcome = {"error": f"Could not prepare {name}: {error}"}
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _send(**outcome)


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        main()
