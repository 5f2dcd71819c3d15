import pytest
from support.workspace import lay_out, staged_text

from agents.core.errors import ToolError

BOM = b"\xef\xbb\xbf"
NESTED = b"class A:\n    def f(self):\n        if a:\n            go(1)\n        return 1\n"

# The file, old, new, and the file afterwards.
EDITS = {
    "crlf": (b"p=1\r\nq=2\r\n", "p=1\nq=2", "p=1\nr=0\nq=2", b"p=1\r\nr=0\r\nq=2\r\n"),
    "crlf in the call": (b"p\r\nq\r\n", "p\r\nq", "r\r\nq", b"r\r\nq\r\n"),
    "mixed line ends": (b"a\r\nb\nc\r\nd\n", "a\nb\nc", "a\nB\nc", b"a\r\nB\nc\r\nd\n"),
    "equal lines, other ends": (b"x\na\r\na\n", "x\na\n", "x\n", b"x\na\n"),
    "a lone carriage return": (b"a\rb\x0c\nc\n", "c", "d", b"a\rb\x0c\nd\n"),
    "cr": (b"a\rb\r", "a\nb", "a\nc\nb", b"a\rc\rb\r"),
    "appended with cr": (b"a\rb\r", "", "c", b"a\rb\rc\r"),
    "declared in xml": (
        b'<?xml version="1.0" encoding="ISO-8859-1"?>\n<a/>',
        "<a/>",
        "<é/>",
        b'<?xml version="1.0" encoding="ISO-8859-1"?>\n<\xe9/>',
    ),
    "bom": (BOM + b"n=1\n", "n=1", "n=2", BOM + b"n=2\n"),
    "bom in the call": (BOM + b"n=1\n", "\ufeffn=1", "\ufeffn=2", BOM + b"n=2\n"),
    "latin-1 elsewhere": (b"# M\xfcnze\nn=1\n", "n=1", "n=2", b"# M\xfcnze\nn=2\n"),
    "latin-1 in the line": (b"n=1 # \xfc\x81\n", "n=1", "n=2", b"n=2 # \xfc\x81\n"),
    "latin-1 written": (b"M\xfcnze\nn\n", "n\n", "é\n", b"M\xfcnze\n\xe9\n"),
    "a stray byte in utf-8": (b"\xff\n\xc3\xa9 a\n", "é a", "é ✓", "\udcff\né ✓\n"),
    "tabs": (b"all:\n\tcc a.c\n", "    cc a.c", "    cc b.c\n    ls", b"all:\n\tcc b.c\n\tls\n"),
    "deeper tabs": (
        b"f {\n\tgo\n}\n",
        "  go",
        "  if {\n    go\n  }",
        b"f {\n\tif {\n\t\tgo\n\t}\n}\n",
    ),
    "two spaces": (b"f {\n  go\n}\n", "    go", "    if\n        go", b"f {\n  if\n    go\n}\n"),
    "dedented": (
        NESTED,
        "if a:\n    go(1)\nreturn 1",
        "if a:\n    for b in a:\n        go(b)\nreturn 1",
        NESTED.replace(b"go(1)", b"for b in a:\n                go(b)"),
    ),
    "too little indentation": (
        NESTED,
        "    return 1",
        "    b = 1\n    return b",
        NESTED.replace(b"return 1", b"b = 1\n        return b"),
    ),
    "a shallower new line": (
        b"a\n        b  c\n",
        "    b c",
        "    b c\nd",
        b"a\n        b  c\n    d\n",
    ),
    "trailing spaces": (b"a  \n\nb \nc\n", "a\nb\nc", "a\nb\nd", b"a  \n\nb \nd\n"),
    "spacing": (b"x = f(a,  b + 1)\n", "f(a, b+1)", "g(a, b+1)", b"x = g(a,  b + 1)\n"),
    "a line removed": (b"a\n\tb  c\nd\n", "  b c\n", "", b"a\nd\n"),
    "blank lines added": (b"a\n\tb\nc\n", "  b\n", "\n  b\n\n", b"a\n\n\tb\n\nc\n"),
    "no final newline": (b"u\nv", "u", "U", b"U\nv"),
    "after an open line": (b"u\r\nv", "v", "v\nw", b"u\r\nv\r\nw"),
    "after an open line, as lines": (b"u\nv", "v\n", "v\nw\n", b"u\nv\nw"),
    "appended to an open line": (b"u\nv", "", "w", b"u\nv\nw"),
    "appended": (b"u\r\n", "", "w", b"u\r\nw\r\n"),
    "a trailing blank line": (b"u\nv\n\n", "u", "U", b"U\nv\n\n"),
    "line numbers": (b"n=1\nm=1\n", "7: n=1\n8: m=1", "7: n=2\n8: m=1", b"n=2\nm=1\n"),
    "numbers that are text": (b"7: n=1\n", "7: n=1", "7: n=2", b"7: n=2\n"),
    "curly quotes": ('t = "we’re up"\n', '"we\'re up"', '"we\'re on"', 't = "we’re on"\n'),
    "only a quote": (b"we're\n", "we're", "we’re", "we’re\n"),
    "a template": (b"a\n", "a", r"\1 \g<0> $&", b"\\1 \\g<0> $&\n"),
}


def as_bytes(text):
    return text if isinstance(text, bytes) else text.encode("utf-8", "surrogateescape")


@pytest.mark.parametrize("case", EDITS)
def test_an_edit_changes_only_the_bytes_that_it_means(tmp_path, case):
    before, old, new, after = EDITS[case]
    workspace = lay_out(tmp_path, {"f": before})
    workspace.edit("f", old, new)
    assert workspace.staged["f"].after == as_bytes(after)
    assert (tmp_path / "f").read_bytes() == as_bytes(before)


def test_lines_written_without_their_indentation_get_it_where_the_syntax_needs_it(tmp_path):
    workspace = lay_out(tmp_path, {"a.py": NESTED})
    workspace.edit("a.py", "return 1", "b = 1\nreturn b")
    assert workspace.read("a.py").endswith("\n        b = 1\n        return b\n")


@pytest.mark.parametrize(
    ("before", "old", "message"),
    [
        ("def a():\n  return 0\ndef b():\n  return 0\n", "return 0", "lines 2, 4"),
        ("a  b\nc\n\ta\tb\n", "a b", "lines 1, 3"),
        ("a\n" * 50, "a\na", "10 and more"),
        ("x\nsave_cat(a)\nsave_car(b)\n", "save_cab(b)", r"from line 3:\nsave_car\(b\)$"),
        ("max  = 10\n", "x = 1", "not in f"),
        ("a b\n", "ab", "not in f"),
        ("n=1\nm=1\n", "7: n=1\nm=1", "not in f"),
        ("", "a", "empty"),
        ("a\n", "\t", "not in f"),
        ("z\n", "z", "changes nothing"),
        (b"\x89PNG\0", "P", "f is a binary file"),
        ("a\n".encode("utf-16"), "a", "f is UTF-16"),
    ],
)
def test_an_edit_without_exactly_one_place_is_refused(tmp_path, before, old, message):
    workspace = lay_out(tmp_path, {"f": before})
    with pytest.raises(ToolError, match=message):
        workspace.edit("f", old, "z")
    assert not workspace.staged


@pytest.mark.parametrize(
    ("before", "new", "message"),
    [(b"\xfc a\n", "✓", "not UTF-8"), (b"a\n", "\ud800", "no character"), (b"a\n", "\0", "NUL")],
)
@pytest.mark.parametrize("path", ["f", "f.py"])
def test_a_character_that_the_file_cannot_hold_is_refused(tmp_path, path, before, new, message):
    with pytest.raises(ToolError, match=message):
        lay_out(tmp_path, {path: b"#" + before}).edit(path, "a", new)


def test_a_rewrite_keeps_one_bom_the_line_ends_and_foreign_bytes(tmp_path):
    workspace = lay_out(tmp_path, {"f": BOM + b"a\r\n\xfc\nb\r\n"})
    workspace.write("f", "\ufeff" + workspace.read("f").replace("b", "c\nd"))
    assert workspace.staged["f"].after == BOM + b"a\r\n\xfc\nc\r\nd\r\n"


@pytest.mark.parametrize("content", ["1\tash\n2\telm\n", "a\r\nb", ""])
def test_a_new_file_is_written_as_given(tmp_path, content):
    workspace = lay_out(tmp_path, {})
    workspace.edit("new/deep/t.tsv", "", content)
    assert staged_text(workspace) == {"new/deep/t.tsv": content}


def test_edits_build_on_each_other_and_can_cancel_out(tmp_path):
    workspace = lay_out(tmp_path, {"f": "a\n"})
    workspace.edit("f", "a", "b")
    workspace.edit("f", "b", "c")
    assert workspace.numbered("f") == "1: c"
    workspace.edit("f", "c", "a")
    assert not workspace.change_set()


@pytest.mark.parametrize(
    "comment", ["# ... others as before", "// rest of the code", "/* existing methods unchanged */"]
)
def test_a_comment_cannot_stand_in_for_code(tmp_path, comment):
    lines = [f"v{n} = {n}\n" for n in range(80)]
    with pytest.raises(ToolError, match="stands in for code"):
        lay_out(tmp_path, {"f": "".join(lines)}).write("f", "".join(lines[:5]) + comment)


@pytest.mark.parametrize(
    "body", ["...", "go()  # ...", "# ... then\n    a\n    b\n    c", "# Wait...\n    a"]
)
def test_a_real_ellipsis_is_legal(tmp_path, body):
    workspace = lay_out(tmp_path, {"a.py": "def f():\n    a\n    b\n"})
    workspace.write("a.py", f"def f():\n    {body}\n")
    assert body in workspace.read("a.py")


@pytest.mark.parametrize(
    ("path", "sound", "broken"),
    [
        ("a.py", "if a:\n    b\n", "if a:\nb\n"),
        ("a.py", "a = 1\n", 'a = 1\n  f"{a}"\n'),
        ("a.PY", "a = 1\n", "print 'a'\n"),
        ("a.js", "f(1);\n", "f(1;\n"),
        ("a.ts", "let a: B;\n", "let a: = ;\n"),
        ("a.go", "package p\n", "package p\nfunc f( {\n"),
        ("a.rs", "fn f() {}\n", "fn f() {\n"),
        ("A.java", "class A {}\n", "class A {\n"),
        ("a.c", "int a;\n", "int a( {\n"),
        ("a.cpp", "int a;\n", "class {{\n"),
        ("a.json", '{"a": 1}\n', '{"a": 1,}\n'),
        ("a.json", "[]\n", "[" * 100_000),
        ("tsconfig.json", "{\n// why\n}\n", '{"a"\n'),
        ("a.toml", "a = 1\n", "a = \n"),
        ("a.toml", "a = 1\n", "a = ["),
        ("a.yml", "a: !Ref b\n---\nc: 1\n", "a: [b\n"),
    ],
    ids=lambda value: value[:12],
)
def test_a_new_syntax_error_is_refused(tmp_path, path, sound, broken):
    workspace = lay_out(tmp_path, {})
    with pytest.raises(ToolError, match="syntax"):
        workspace.write(path, broken)
    workspace.write(path, sound)
    if path != "tsconfig.json":
        with pytest.raises(ToolError, match=rf"syntax of {path} at line \d"):
            workspace.write(path, broken)
    assert workspace.read(path) == sound


@pytest.mark.parametrize(
    ("path", "broken"),
    [("a.py", "def f(:\n    pass\nn = 1\n"), ("a.js", "f(;\nn = 1\n"), ("a.json", "{n = 1")],
)
def test_a_file_that_was_broken_can_still_be_edited(tmp_path, path, broken):
    workspace = lay_out(tmp_path, {path: broken})
    workspace.edit(path, "n = 1", "n = 2")
    assert workspace.read(path) == broken.replace("1", "2")


def test_a_broken_file_cannot_be_broken_further(tmp_path):
    workspace = lay_out(tmp_path, {"a.js": "let = = 1;\n\nfunction g() { return 1; }\n"})
    with pytest.raises(ToolError, match="line 3"):
        workspace.edit("a.js", "return 1", "return (1")


@pytest.mark.parametrize(
    ("path", "text"),
    [("a.py", "type A = int\ndef f[T](a: T): ...\n"), ("a.yaml", "a: {{ x }}-b\n{% if %}\n")],
)
def test_newer_python_and_templates_are_no_syntax_errors(tmp_path, path, text):
    workspace = lay_out(tmp_path, {})
    workspace.write(path, text)
    assert workspace.read(path) == text


@pytest.mark.parametrize("opening", ["# coding: cp1252\n", "#!/bin/x\n# -*- coding: cp1252 -*-\n"])
def test_text_is_written_in_the_encoding_that_the_file_declares(tmp_path, opening):
    workspace = lay_out(tmp_path, {"a.py": f"{opening}s = 'x'\n"})
    workspace.edit("a.py", "'x'", "'€'")
    workspace.write("new.py", workspace.read("a.py"))
    expected = f"{opening}s = '€'\n".encode("cp1252")
    assert workspace.staged["a.py"].after == workspace.staged["new.py"].after == expected
    with pytest.raises(ToolError, match="cp1252"):
        workspace.edit("a.py", "€", "✓")
    workspace.edit("a.py", "cp1252", "utf-8")
    assert "'€'" in workspace.staged["a.py"].after.decode()


def test_only_the_changed_statements_of_a_large_module_are_compiled(tmp_path, monkeypatch):
    sizes = []

    def measured(text, *rest, **options):
        sizes.append(len(text))
        return compile(text, *rest, **options)

    monkeypatch.setattr("agents.workspace.syntax.compile", measured, raising=False)
    module = "".join(f"@cache\ndef f{n}():\n    return {n}  # {'-' * 300}\n" for n in range(1_000))
    workspace = lay_out(tmp_path, {"a.py": module})
    workspace.edit("a.py", "return 500 ", "return -500 ")
    with pytest.raises(ToolError, match=r"would break the syntax of a.py at line 1803"):
        workspace.edit("a.py", "return 600 ", "return (600 ")
    assert 0 < max(sizes) < 2_000
