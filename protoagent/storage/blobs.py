"""Tool results too long for the window. They are stored, and removed, with their run."""

from contextlib import suppress

from agents.core.records import encodable
from agents.patterns import regex
from protoagent.settings.home import using, write_private
from protoagent.storage.formats import Redact
from protoagent.storage.runs import RunStore

# A model has to copy the key, so it is short: the start of the run's id, and a count.
_KEY = regex(r"(\w{1,8})-(\d{1,9})")


class RunBlobs:
    def __init__(self, runs: RunStore, run_id: str, redact: Redact) -> None:
        self._runs, self._run_id, self._redact = runs, run_id, redact

    def put(self, text: str) -> str:
        folder = self._runs.folder(self._run_id).path / "blobs"
        number = len(list(folder.glob("*.txt"))) + 1
        write_private(folder / f"{number}.txt", encodable(self._redact(text)))
        return f"{self._run_id[:8]}-{number}"

    def get(self, key: str) -> str | None:
        """Any run's result, since a later turn or a fork may ask for it."""
        if match := _KEY.fullmatch(key.strip()):
            for run in self._runs.folders(prefix=match[1]):
                path = run.path / "blobs" / f"{match[2]}.txt"
                with using(path), suppress(FileNotFoundError):
                    return path.read_bytes().decode(errors="replace")
        return None
