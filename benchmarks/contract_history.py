"""Hold a repository's commits to their own messages, with the contract's rules and no model.

A commit does what its message says, so an unmet obligation counts as a false stop. With the subject
of a later commit added to the request, the same change is half of it, and should be stopped.
"""

import argparse
import asyncio
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

from agents.core.outcome import FileChange
from agents.deck.obligations import judge_change
from agents.deck.obligations.doubts import Doubts
from agents.deck.request import read_request
from agents.workspace.files import Workspace
from agents.workspace.language_servers import new_errors
from context_loom import Loom, SecretsRule

MOST_FILES = 6


def git(folder: Path, *arguments: str) -> bytes:
    return subprocess.run(
        ["git", "-C", folder, *arguments], capture_output=True, check=False
    ).stdout


def stage(clone: Path, commit: str) -> Workspace | None:
    names = git(clone, "diff", "--name-only", "--no-renames", f"{commit}^", commit).decode()
    paths = names.splitlines()
    if not 0 < len(paths) <= MOST_FILES:
        return None
    git(clone, "checkout", "--force", f"{commit}^")
    staged = {}
    for path in paths:
        before, after = (git(clone, "show", f"{at}:{path}") or None for at in ("HEAD", commit))
        staged[path] = FileChange(path=path, before=before, after=after)
    return Workspace(clone, SecretsRule(), staged)


def unmet(request: str, workspace: Workspace, loom: Loom) -> tuple[list[str], bool]:
    """What is unmet under the presumptions, and whether a model would have been asked."""
    doubts, reading = Doubts(), read_request(request, loom)
    listed = judge_change(reading, workspace.change_set(), workspace, (), doubts)
    return [each.detail for each in listed if each.status == "unmet"], bool(doubts.raised)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--commits", type=int, default=40)
    parser.add_argument("--skip", type=int, default=0)
    options = parser.parse_args()
    judged = stopped = asked = broken = caught = 0
    with tempfile.TemporaryDirectory() as folder, closing(Loom(Path(folder))) as loom:
        clone = Path(folder)
        git(clone, "clone", "--shared", str(options.repository.resolve()), ".")
        limits = f"--skip={options.skip}", f"--max-count={options.commits}"
        commits = git(clone, "log", "--no-merges", "--format=%H", *limits).decode().split()
        for number, commit in enumerate(commits):
            if not (workspace := stage(clone, commit)):
                continue
            message = git(clone, "log", "-1", "--format=%B", commit).decode(errors="replace")
            other = git(clone, "log", "-1", "--format=%s", commits[number - 5])
            gaps, doubted = unmet(message, workspace, loom)
            errors = asyncio.run(new_errors(workspace))
            if gaps or errors:
                print(commit[:8], repr(message[:400]), gaps, errors[:2], sep="\n    ")
            both = f"{message.splitlines()[0].rstrip('.')}.\n{other.decode(errors='replace')}"
            caught += bool(unmet(both, workspace, loom)[0])
            judged, asked = judged + 1, asked + doubted
            stopped, broken = stopped + bool(gaps), broken + bool(errors)
    print(f"{judged} commits: {stopped} stopped, {asked} with a question, {broken} with new errors")
    print(f"{caught} stopped when another commit's subject is asked for too")


if __name__ == "__main__":
    main()
