import asyncio
import gc
import os
import tempfile

import pytest
from support.sandbox import needs_sandbox

from agents.core.outcome import FileChange
from agents.workspace.commands import Ending

pytestmark = needs_sandbox
LISTING = "find . -type f | sort | xargs grep ''"


def change(path, after, **more):
    return FileChange(path=path, before=b"", after=after, **more)


async def test_each_job_sees_the_project_as_it_is_with_its_own_changes_alone(place):
    place.write({"a": "a", "b": "b", "d/c": "c", "go": "echo went"}, mode=0o755)
    changes = [change("a", b"A"), change("b", None), change("n/e/w", b"echo new", moved_from="go")]
    assert await place.output(f"{LISTING}; n/e/w", changes) == (
        "./a:A\n./d/c:c\n./n/e/w:echo new\nnew\n"
    )
    await place.run("echo x > a; rm -r d; echo x > d; mkdir -p m/m; touch m/m/m; chmod 0 m/m m")
    place.write({"b": "B", "e": "e"})
    (place.root / "go").unlink()
    assert await place.output(f"{LISTING}; ls") == "./a:a\n./b:B\n./d/c:c\n./e:e\na\nb\nd\ne\n"
    assert (place.root / "a").read_text() == "a"


async def test_the_files_that_a_command_changed_are_named(place):
    place.write({".gitignore": "*.log", "edited": "1", "gone/a": "1", "touched": "1", "kept": "1"})
    command = "echo 2 | tee edited staged made out.log; rm -r gone; touch touched"
    result = await place.run(command, [change("staged", b"1"), change("kept", b"2")])
    assert result.changed == ("edited", "gone/a", "made", "staged")
    assert (await place.run("true")).changed == ()


async def test_links_never_lead_a_write_or_a_removal_out_of_the_copy(place):
    place.write({"real/a": "a", "d/a": "a", "~/other/a": "mine"})
    (place.root / "alias").symlink_to(place.root / "real")
    assert await place.output("cat real/a", [change("alias/a", b"staged")]) == "staged"
    await place.run(f"rm -r d; ln -s {place.home}/other d")
    assert await place.output("cat d/a", [change("d/a", b"staged")]) == "staged"
    assert (place.root / "real/a").read_text() == "a"
    assert (place.home / "other/a").read_text() == "mine"


async def test_a_file_that_is_put_back_looks_newer_than_an_earlier_jobs_build(place):
    place.write({"a.rs": "1"})
    os.utime(place.root / "a.rs", (1, 1))
    await place.run("mkdir target; touch target/.rustc_info.json target/a", [change("a.rs", b"2")])
    assert (await place.run("test -e target/a && ! test target/a -nt a.rs")).finished.code == 0


async def test_installed_folders_are_read_only_but_ignored_output_can_be_rebuilt(place):
    place.write({".gitignore": "dist", "dist/a": "old", "node_modules/a.js": "lib"})
    output = await place.output("echo new > dist/a; echo x > node_modules/a.js; cat dist/a n*/a.js")
    assert output.endswith("new\nlib")
    assert (place.root / "dist/a").read_text() == "old"


async def test_jobs_run_side_by_side(place):
    jobs = (place.output("sleep 0.1; cat a", [change("a", text)]) for text in (b"1", b"2"))
    assert await asyncio.gather(*jobs) == ["1", "2"]


async def test_a_failed_set_up_is_told_from_a_failed_command(place):
    place.write({"node_modules/a.js": "", "sub/a": "inner"})
    unstaged = await place.run("true", [change("node_modules/a.js", b"new")])
    assert unstaged.finished.ending is Ending.NOT_STARTED
    assert (await place.run("true", folder="gone")).finished.ending is Ending.NOT_STARTED
    failed = (await place.run("cat a; exit 1", folder="sub")).finished
    assert (failed.ending, failed.code, failed.output) == (Ending.EXITED, 1, "inner")


@pytest.mark.skipif(os.getuid() != 0, reason="only root can give a project away")
async def test_root_can_stage_a_deletion_in_another_users_project(place):
    place.write({"lib/legacy.js": "", "lib/a.js": ""})
    for path in (place.root, *place.root.rglob("*")):
        os.chown(path, 4321, 4321)
    assert await place.output("ls lib", [change("lib/legacy.js", None)]) == "a.js\n"


async def test_no_copy_is_left_behind_even_by_a_killed_program(place, monkeypatch):
    place.write({"~/tmp/protoagent-sandbox-dead/locked": ""})
    monkeypatch.setattr(tempfile, "tempdir", str(place.home / "tmp"))
    await place.run("true")
    place.sandbox = None
    for _ in range(100):  # A worker thread may hold on to the copy for a moment.
        gc.collect()
        if any((place.home / "tmp").iterdir()):
            await asyncio.sleep(0.05)
        else:
            break
    assert list((place.home / "tmp").iterdir()) == []
