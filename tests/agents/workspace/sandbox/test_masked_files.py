"""Code in the sandbox cannot pass on a secret in another form, since it has only a placeholder."""

import os
import random
import sqlite3
from contextlib import closing

import pytest
from support.canaries import PLACEHOLDER, noise, private_key, token
from support.deck import python
from support.sandbox import needs_sandbox

from agents.core.outcome import FileChange
from agents.masking import Masker
from agents.masking.contents import ContentScanner
from agents.workspace.sandbox import masked_files, survey
from agents.workspace.sandbox.needs import need_of
from context_loom.secrets import SecretsRule

pytestmark = needs_sandbox
RNG = random.Random(0)
TOKEN, PASSWORD = token(RNG), noise(RNG, 14)
MAILER = f'const KEY = "{TOKEN}";\nsend(KEY);\n'
EVERY_OBJECT = "git cat-file --batch-all-objects --batch"


async def seen(place, command, changes=()):
    """What the command prints, after a detour through a form that masking does not know."""
    output = await place.output(f"({command}) 2>&1 | od -An -v -tx1", changes)
    return bytes.fromhex(output).replace(b"\0", b"").decode("latin-1")


def change(path, before, after):
    return FileChange(path=path, before=before and before.encode(), after=after.encode())


async def test_files_hold_placeholders_and_all_their_other_text(place, monkeypatch):
    key, variable, closed = private_key(RNG), noise(RNG), noise(RNG)
    monkeypatch.setenv("NPM_TOKEN", variable)
    place.write({"mailer.js": MAILER, "key.py": "\n".join(key), ".env": f"A={closed}"})
    place.write({"compose.yml": f"url: amqp://me:{PASSWORD}@q\r\nagain: {PASSWORD}\r\n"})
    place.write({".gitignore": "*.log", "a.log": f"password=orchardgate {variable} {closed}"})
    (place.root / "wide.ps1").write_text(MAILER, encoding="utf-16")
    (place.root / "latin.txt").write_text(f"café {TOKEN}", encoding="latin-1")
    output = await seen(place, "cat *")
    assert not [
        s for s in (TOKEN, PASSWORD, "orchardgate", variable, closed, key[3]) if s in output
    ]
    assert PLACEHOLDER.sub("_", output).count('const KEY = "_";\nsend(KEY);\n') == 2
    assert "url: amqp://me:_@q\r\nagain: _\r\n" in PLACEHOLDER.sub("_", output)
    assert "café" in output


async def test_a_database_loses_its_secret_and_still_opens(place):
    with closing(sqlite3.connect(place.root / "app.db")) as database:
        database.executescript(f"create table t (a); insert into t values (' {TOKEN} '), ('plain')")
    read = "import sqlite3; print(sqlite3.connect('app.db').execute('select a from t').fetchall())"
    output = await seen(place, python(read))
    assert "plain" in output and TOKEN not in output


async def test_git_has_the_masked_files_and_sees_no_change_in_them(place):
    place.write({"src/mailer.js": MAILER, "b.txt": "b\n"})
    place.commit("First")
    assert await place.output("git status -s; git diff HEAD; git log --format=%s") == "First\n"
    place.write({"new.js": MAILER + "//\n"})
    place.git("add", "new.js")
    (place.root / "new.js").unlink()
    place.write({"src/mailer.js": "gone();\n"})
    output = await seen(
        place, f"git show HEAD:src/mailer.js :new.js; git diff HEAD; {EVERY_OBJECT}"
    )
    assert "\n-send(KEY);\n+gone();" in output and "fatal" not in output
    assert TOKEN not in output


async def test_commit_and_tag_messages_hold_placeholders(place):
    for number, message in enumerate(["First", f"Use {TOKEN}", "Third"]):
        place.write({"a.txt": str(number)})
        place.commit(message)
    place.git("tag", "-a", "v1", "-m", f"With {TOKEN}")
    assert TOKEN not in await seen(place, EVERY_OBJECT)
    output = await place.output("git log --format=%s && git status -s && git describe")
    assert PLACEHOLDER.sub("_", output) == "Third\nUse _\nFirst\nv1\n"


@pytest.mark.parametrize("after", [f"x = '{PASSWORD}'\n", f"x = '{PASSWORD[2:]}'\n"])
async def test_an_edit_cannot_take_a_secret_out_of_the_place_that_it_is_known_by(place, after):
    place.write({"a.py": (before := f"password = '{PASSWORD}'\n")})
    output = await seen(place, "cat a.py", [change("a.py", before, after)])
    assert PLACEHOLDER.sub("_", output) == "x = '_'\n"


async def test_the_placeholders_are_the_runs_and_what_its_model_made_up_stays(place):
    place.write({"mailer.js": MAILER})
    made_up = token(RNG)
    await place.run("true")
    masker = Masker(salt=b"another")
    masker.watch(place.root, SecretsRule())
    masker.note_reply(made_up)
    place.sandbox.mask_with(masker)
    output = await seen(place, "cat mailer.js t.js", [change("t.js", None, made_up)])
    assert output != MAILER + made_up == masker.restore(output)
    assert made_up in output


async def test_a_value_that_has_become_secret_since_the_last_job_is_masked(place):
    place.write({"notes.txt": PASSWORD, ".env": ""})
    place.commit("First")
    assert PASSWORD in await seen(place, "cat notes.txt")
    place.write({".env": f"DB_PASSWORD={PASSWORD}"})
    assert PASSWORD not in await seen(place, f"cat notes.txt; {EVERY_OBJECT}")


async def test_a_masked_file_is_changed_only_if_the_job_changes_it_and_never_on_disk(place):
    place.write({"mailer.js": MAILER})
    assert (await place.run("cp mailer.js /tmp/a; cp /tmp/a mailer.js")).changed == ()
    assert (await place.run("echo // >> mailer.js")).changed == ("mailer.js",)
    assert (place.root / "mailer.js").read_text() == MAILER
    assert TOKEN not in await seen(place, "cat mailer.js")


async def test_shared_folders_and_scripts_on_the_path_are_masked_too(place, monkeypatch):
    monkeypatch.setattr(survey, "COPIED_FILES", 1)
    monkeypatch.setenv("PATH", f"{place.home}/bin:{os.defpath}")
    place.write({".gitignore": "logs/", "logs/a": f"one {TOKEN}", "logs/b": "two"})
    place.write({"~/bin/deploy": f"#!/bin/sh\necho three {TOKEN}"}, 0o755)
    assert PLACEHOLDER.sub("_", await seen(place, "cat logs/*; deploy")) == "one _twothree _\n"


async def test_a_shared_folder_that_is_too_large_to_scan_is_withheld(place, monkeypatch):
    monkeypatch.setattr(survey, "COPIED_FILES", 1)
    monkeypatch.setattr(masked_files, "SCANNED_BYTES", 10)
    monkeypatch.setenv("PATH", os.defpath)
    place.write({".gitignore": "logs/", "logs/a": TOKEN, "logs/b": ""})
    result = await place.run("cat logs/a")
    assert result.withheld_files == ("logs",) and TOKEN not in result.finished.output
    assert "logs/a" in need_of("cat logs/a", result, place.root, {})


async def test_a_command_asks_only_if_it_fails_on_a_placeholder(place):
    place.write({"mailer.js": MAILER})
    commands = ["cat mailer.js", "grep nothing mailer.js", "cat mailer.js; false"]
    needs = [need_of(command, await place.run(command), place.root, {}) for command in commands]
    assert list(map(bool, needs)) == [False, False, True]


async def test_each_content_is_scanned_once(place, monkeypatch):
    monkeypatch.setenv("PATH", os.defpath)
    place.write(dict.fromkeys("ab", same := str(place.root)))
    place.commit("First")
    scanned, spans = [], ContentScanner.spans

    def counted(self, content, private):
        scanned.append(content.text)
        return spans(self, content, private=private)

    monkeypatch.setattr(ContentScanner, "spans", counted)
    await place.run("true")
    await place.run("true")
    assert scanned.count(same) == 1


async def test_another_files_secret_is_masked_in_a_change_that_an_earlier_run_left(place):
    place.write({"a.py": f"password = '{PASSWORD}'"})
    assert PASSWORD not in await seen(place, "cat b.txt", [change("b.txt", None, PASSWORD)])
