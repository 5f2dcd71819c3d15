"""Sets a command up so that whichever test runner it starts leaves a structured report.

The runner may be behind `npm test`, `make` or a script, so its arguments are out of reach. The
probes get to it through PYTHONPATH, and through wrappers at the front of the PATH.
"""

import json
import re
import shlex
import shutil
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path, PurePosixPath

from agents.workspace.checks.results import Selection, title_of

PROBES = Path(__file__).with_name("probes")
WRAPPERS = {
    "python": "python.sh",
    "python3": "python.sh",
    "pytest": "python.sh",
    "node": "node.sh",
    "go": "go.sh",
}


def recorded_command(
    command: str, folder: Path, selection: Selection, environment: Mapping[str, str]
) -> str:
    """Lay the probes out in an empty folder. The command writes into `results` there."""
    probes, programs, results = (folder / name for name in ("probes", "bin", "results"))
    for made in (probes, programs, results):
        made.mkdir()
    _write_probes(probes, selection)
    for name, script in WRAPPERS.items():
        if real := shutil.which(name, path=environment.get("PATH")):
            header = f"#!/bin/sh\nreal={_quoted(Path(real).absolute())} probes={_quoted(probes)}\n"
            (programs / name).write_text(header + (PROBES / script).read_text())
            (programs / name).chmod(0o700)
    settings = [
        f'PATH={_quoted(programs)}:"$PATH"',
        f'PYTHONPATH={_quoted(probes)}"${{PYTHONPATH:+:$PYTHONPATH}}"',
        f"PROTOAGENT_RECORD={_quoted(results)}",
        'PROTOAGENT_ROOT="$(pwd -P)"',
        *(f"{name}={shlex.quote(value)}" for name, value in _choices(selection).items()),
    ]
    command = re.sub(r"(?<!\S)PYTHONPATH=", lambda own: f"{own[0]}{_quoted(probes)}:", command)
    return f"export {' '.join(settings)}; pwd -P >{_quoted(results / 'root')}; {command}"


def _write_probes(probes: Path, selection: Selection) -> None:
    for name in ("sitecustomize.py", "protoagent_probe.py", "node_reporter.mjs"):
        shutil.copyfile(PROBES / name, probes / name)
    (probes / "plan.json").write_text(json.dumps(asdict(selection)))
    # Found as an installed plugin is. Unlike `-p`, this cannot fail where the folder is not seen.
    metadata = probes / "protoagent_probe-1.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text(
        "Metadata-Version: 2.1\nName: protoagent-probe\nVersion: 1\n"
    )
    (metadata / "entry_points.txt").write_text("[pytest11]\nprotoagent = protoagent_probe\n")


def _choices(selection: Selection) -> dict[str, str]:
    """The selection, as the wrappers of node and go take it."""
    titles = [title_of(test) for test in selection.tests]
    # A file that does not load has no title to choose it by.
    by_title = all("::" in test for test in selection.tests)
    pattern = "|".join(re.sub(r"[\\^$.|?*+()\[\]{}/]", r"\\\g<0>", title) for title in titles)
    files = [*selection.files, *(test.partition("::")[0] for test in selection.tests)]
    packages = {f"./{PurePosixPath(path).parent}" for path in selection.files}
    return {
        "PROTOAGENT_TESTS": f"(^| )({pattern})$" if titles and by_title else "",
        "PROTOAGENT_FILES": "\n".join(sorted({PurePosixPath(path).name for path in files})),
        "PROTOAGENT_PACKAGES": " ".join(sorted(packages)),
        "PROTOAGENT_TRACE": "1" if selection.trace else "",
    }


def _quoted(path: Path) -> str:
    return shlex.quote(str(path))
