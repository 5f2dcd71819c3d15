import os
import shutil
import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from support.projects import LIBRARY, write

from context_loom import Loom, LoomError, SecretsRule

MANY = {f"m{number}.py": f"def f{number}(): pass\n" for number in range(60)}


@pytest.fixture
def indexes(tmp_path):
    return tmp_path / "indexes"


def names(loom):
    return [found.symbol.qualified for found in loom.all_definitions()]


def test_answers_follow_edits_additions_and_deletions(loom_of, root):
    loom = loom_of({"a.py": "def one(): pass\n", "b.py": "def two(): pass\n"})
    assert names(loom) == ["one", "two"]
    before = (root / "a.py").stat()
    write(root, {"a.py": "def uno(): pass\n", "c.py": "def three(): pass\n"})
    os.utime(root / "a.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    (root / "b.py").unlink()
    assert names(loom) == ["uno", "three"]
    assert loom.pack("one two").files == ()


def test_answers_follow_folders_that_trade_places(loom_of, root):
    loom = loom_of({"a/x/m.py": "A = 1", "b/x/m.py": "B = 1"})
    for path in ("a/x/m.py", "b/x/m.py"):
        os.utime(root / path, ns=(0, 0))
    time.sleep(0.05)
    assert names(loom) == ["A", "B"]
    (root / "a").rename(root / "c")
    (root / "b").rename(root / "a")
    assert names(loom) == ["B", "A"]


def test_only_changed_files_are_read_again(loom_of, root, indexes):
    first, steps = loom_of(MANY, indexes), []
    time.sleep(0.05)
    first.refresh(lambda *step: steps.append(step))
    assert steps == [(done, 60) for done in range(1, 61)]
    steps.clear()
    loom_of({"m1.py": "x = 1\n"}, indexes).refresh(lambda *step: steps.append(step))
    assert steps == [(1, 1)]


def test_an_updated_index_packs_like_a_new_one(loom, loom_of, root):
    loom.refresh()
    write(root, {"a.py": "book = 1\n", "lending/shelf.py": "book = 1\n"})
    assert loom.pack("book") == loom_of({}).pack("book")


@pytest.mark.parametrize(
    "statement",
    [
        "PRAGMA user_version = 99",
        "DROP TABLE postings",
        "UPDATE details SET imports = '{'",
        "UPDATE listing SET folders = substr(folders, 1, 30)",
        None,
    ],
)
def test_a_damaged_or_old_index_rebuilds_itself(loom_of, indexes, statement):
    loom = loom_of(LIBRARY, indexes)
    time.sleep(0.05)
    expected = loom.pack("late fee")
    loom.close()
    (file,) = indexes.iterdir()
    if statement:
        with closing(sqlite3.connect(file, isolation_level=None)) as db:
            db.execute(statement)
    else:
        file.write_bytes(b"not a database" * 100)
    assert loom.pack("late fee") == expected


def test_a_stored_listing_hides_no_change_from_the_next_process(loom_of, indexes):
    first = loom_of({".gitignore": "b.py", "x/a.py": "A = 1", "x/b.py": "B = 1"}, indexes)
    time.sleep(0.05)
    assert names(first) == ["A"]
    assert names(loom_of({}, indexes, secrets=SecretsRule(("a.py",)))) == []
    assert names(loom_of({".gitignore": "a.py"}, indexes)) == ["B"]
    assert names(loom_of({"x/y/c.py": "C = 1"}, indexes)) == ["B", "C"]


@pytest.mark.parametrize("interpreter", [sys.executable, shutil.which("true"), "/missing"])
def test_a_large_project_is_read_whole_even_if_no_reader_starts(loom_of, monkeypatch, interpreter):
    monkeypatch.setattr(sys, "executable", interpreter)
    files = {f"m{number:03}.py": f"N{number} = 1\n" for number in range(320)}
    assert names(loom_of(files)) == [f"N{number}" for number in range(320)]


def test_readers_import_nothing_from_the_working_directory(loom_of, root, monkeypatch):
    monkeypatch.chdir(root)
    files = {f"m{number}.txt": "text" for number in range(320)}
    loom_of({**files, "pickle.py": "open('ran', 'w')"}).refresh()
    assert not (root / "ran").exists()


def test_processes_share_one_index(root, indexes):
    write(root, MANY)
    code = "import sys, context_loom as c; print(len(c.Loom(*sys.argv[1:]).all_definitions()))"
    command = [sys.executable, "-P", "-c", code, root, indexes]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(3)]
    assert [int(process.communicate()[0]) for process in processes] == [60, 60, 60]


def test_a_second_builder_waits_for_the_first(loom_of, indexes):
    first, second = loom_of(MANY, indexes), loom_of({}, indexes)
    time.sleep(0.05)
    with ThreadPoolExecutor(1) as pool:
        waiting = []

        def stall(done, total):
            if done == 1:
                waiting.append(pool.submit(names, second))
                time.sleep(1.3)

        first.refresh(stall)
        assert len(waiting[0].result()) == 60


def test_closing_stops_a_build_and_loses_nothing(loom_of, indexes):
    loom = loom_of(MANY, indexes)
    closer = threading.Thread(target=loom.close)

    def close_meanwhile(done, total):
        if done == 1:
            closer.start()
        time.sleep(0.1)

    with pytest.raises(LoomError, match="closed"):
        loom.refresh(close_meanwhile)
    closer.join()
    assert len(names(loom)) == 60


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("data.bin", b"canary\0"),
        ("app.js", "var canary=1;" * 500),
        ("app.min.js", "canary"),
        ("api.go", "// Code generated by a tool. DO NOT EDIT.\nvar canary = 1\n"),
        ("package-lock.json", "canary"),
        ("large.txt", "canary\n" * 300_000),
        ("bad\nname.txt", "canary"),
        (".env", "K=canary"),
    ],
    ids=lambda value: repr(value[:12]),
)
def test_what_nobody_wrote_and_secrets_are_not_indexed(loom_of, indexes, path, content):
    loom = loom_of({path: content}, indexes)
    assert loom.pack("canary").files == ()
    assert not any(b"canary" in file.read_bytes() for file in indexes.iterdir())


def test_a_file_that_becomes_secret_leaves_the_index(loom_of, indexes):
    assert loom_of({"vault.py": "TOKEN = 1"}, indexes).pack("token").files
    pack = loom_of({}, indexes, secrets=SecretsRule(("vault.py",))).pack("token")
    assert (pack.files, pack.text) == ((), "")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
def test_files_are_read_as_users_save_them(loom_of, encoding):
    loom = loom_of({"a.py": "RATE = 1\r\n# é\r\n".encode(encoding)})
    assert loom.pack("rate").files[0].snippets[0].text == "RATE = 1"


def test_definitions_are_found_by_plain_or_qualified_name(loom):
    (found,) = loom.definitions("renew")
    assert (found.path, found.symbol.start, found.symbol.end) == ("lending/loans.py", 13, 16)
    assert loom.definitions("Loan.renew") == loom.definitions("Loan::renew") == [found]
    assert loom.definitions("oan.renew") == loom.definitions("\udce9") == []


def test_mentions_are_whole_words_in_any_text_file(loom_of):
    far = "x\n" * 100_000 + "old_name\n"
    files = {"a.py": "old_name()", "b.py": "old_names", "c.min.js": far, "d.bin": "\0 old_name"}
    assert loom_of({**files, ".env": "old_name"}).files_mentioning("old_name") == [
        "a.py",
        "c.min.js",
    ]


def test_unusable_folders_are_refused_by_name(loom_of, root):
    with pytest.raises(LoomError, match="missing is not a folder"):
        Loom(root / "missing")
    with pytest.raises(LoomError, match=r"Cannot keep the index in .*a\.py"):
        loom_of({"a.py": ""}, root / "a.py").refresh()


def test_a_process_that_asks_nothing_loads_no_index(root):
    code = "import context_loom as c; c.Loom('.').files(); assert not hasattr(c, 'index')"
    assert subprocess.run([sys.executable, "-P", "-c", code], cwd=root).returncode == 0


def test_the_end_of_a_file_with_very_many_definitions_is_searched(loom_of, monkeypatch):
    monkeypatch.setattr("context_loom.index.chunks._MOST_BY_DEFINITION", 20)
    monkeypatch.setattr("context_loom.index.document._TERMS_PER_PART", 5)
    loom = loom_of({"a.py": "".join(f"F{n} = a + {n}\n" for n in range(300)) + "Z = walrus\n"})
    assert "301|Z = walrus" in loom.pack("walrus").text
    assert loom.definitions("F299")
    (loom.root / "a.py").write_text("Z = 1\n")
    assert loom.pack("walrus F299").files == ()
