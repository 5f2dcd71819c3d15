import pytest

from agents.workspace.disk import read_bytes
from context_loom import Loom
from context_loom.unsaved import reading_from
from protoagent.acp.buffers import EditorBuffers


class Holding:
    """An editor with one file open, which it will not be told to change."""

    def __init__(self, name, text):
        self.name, self.text = name, text

    def read(self, file):
        return self.text if file.name == self.name else None

    def write(self, file, text):
        return False


@pytest.mark.parametrize(
    ("saved", "text", "wanted"),
    [
        (b"\xef\xbb\xbfa\r\nb\r\n", "a\nb\n", b"\xef\xbb\xbfa\r\nb\r\n"),
        (b"\xef\xbb\xbfa\r\nb\r\n", "a\nc\nb\n", b"\xef\xbb\xbfa\r\nc\r\nb\r\n"),
        (b"a\nb\n", "a\nb", b"a\nb\n"),
        (b"caf\xe9\n", "caf\ufffd\n", b"caf\xe9\n"),
        (b"caf\xe9\n", "café\nthé\n", b"caf\xe9\nth\xe9\n"),
        (b"a\rb\nc\n", "a\nb\nc\n", b"a\rb\nc\n"),
        (b"a\n", "", b""),
    ],
)
def test_a_buffer_reads_as_the_file_would_once_saved(tmp_path, saved, text, wanted):
    (tmp_path / "a.txt").write_bytes(saved)
    with reading_from(EditorBuffers(Holding("a.txt", text), print)):
        assert read_bytes(tmp_path, "a.txt") == wanted


def test_a_buffer_that_the_disk_has_overtaken_is_not_unsaved_work(tmp_path):
    file, editor = tmp_path / "a.txt", Holding("a.txt", "old\n")
    file.write_text("old\n")
    buffers = EditorBuffers(editor, print)
    with reading_from(buffers):
        read_bytes(tmp_path, "a.txt")
        file.write_text("formatted\n")
        buffers.begin_turn(Loom(tmp_path))
        assert read_bytes(tmp_path, "a.txt") == b"formatted\n"
        editor.text = "typed\n"
        assert read_bytes(tmp_path, "a.txt") == b"typed\n"
        file.write_text("typed, then changed by us\n")
        buffers.follow_writes([file])
        assert read_bytes(tmp_path, "a.txt") == b"typed, then changed by us\n"


def test_a_pack_asks_about_its_files_and_leaves_nothing_in_the_index(tmp_path):
    (tmp_path / "calc.py").write_text("def add(a, b):\n    return a - b\n")
    loom = Loom(tmp_path)
    editor = Holding("calc.py", "def first():\n    pass\n\n\ndef add(a, b):\n    return a * b\n")
    with reading_from(EditorBuffers(editor, print)):
        assert "6|    return a * b" in loom.pack("add").text
        assert loom.definitions("add")[0].symbol.start == 5
    assert loom.definitions("first") == []
    loom.close()
