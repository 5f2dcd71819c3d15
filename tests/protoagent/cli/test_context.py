import json

import pytest
from support.command import Terminal, protoagent
from support.projects import LIBRARY, write


@pytest.fixture
def library(tmp_path):
    return write(tmp_path / "library", LIBRARY)


def test_json_has_ranked_files_and_is_the_same_in_every_process(library, tmp_path):
    (tmp_path / "query").write_text("raise the late fee\r\n", "utf-16")
    options = ("context", "--json", "--cwd", library, "--budget", "300")
    from_file = protoagent(*options, "--query-file", "query", cwd=tmp_path)
    from_input = protoagent(*options, "-", cwd=tmp_path, input=b"raise the late fee")
    assert from_file.stdout == from_input.stdout
    pack = json.loads(from_file.stdout)
    assert set(pack) == {"files", "tags", "notes", "text", "tokens"}
    assert pack["files"][0]["path"] == "lending/limits.py"
    assert any(s["start"] <= 2 <= s["end"] for s in pack["files"][0]["snippets"])
    assert 0 < pack["tokens"] <= 300


def test_the_pack_is_printed_with_control_characters_made_visible(library):
    write(library, {"a.txt": "zebra \x1b[2K\n"})
    done = protoagent("context", "zebra", cwd=library)
    assert "1|zebra \\x1b[2K" in done.stdout
    assert "of 4,000 tokens" in done.stderr


def test_a_suggestion_is_shown_even_when_it_does_not_fit(library):
    done = protoagent("context", "@shelv.py", "--budget", "1", cwd=library)
    assert "Did you mean @lending/shelf.py?" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"), [((), "is empty"), (("x", "--query-file", "README.md"), "not both")]
)
def test_wrong_usage_is_explained(library, arguments, message):
    done = protoagent("context", *arguments, cwd=library)
    assert done.returncode == 2
    assert message in done.stderr


def test_a_first_build_shows_progress_on_a_terminal(tmp_path):
    write(tmp_path, {f"{number}.txt": "x" for number in range(120)})
    with Terminal("context", "zebra", cwd=tmp_path) as terminal:
        terminal.expect("Indexing 120 of 120 files")
        terminal.expect("No file matches")
        assert terminal.finish() == 0
