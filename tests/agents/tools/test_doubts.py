import pytest

from agents.testing import call


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("p.h", '#ifdef __cplusplus\nextern "C" {\n#endif\n#ifdef __cplusplus\n}\n#endif\n'),
        ("m.c", "API int CALL f(void) NOEXCEPT;\n"),
        ("a.ts", 'export type * from "./m";\n'),
        ("a.tsx", "const a = <p>Salt & pepper</p>;\n"),
        ("appsettings.json", "{\n  // local only\n}\n"),
        ("rows.json", '{"a": 1}\n{"a": 2}\n'),
        ("t.json", '{"port": {{ port }}}\n'),
        ("t.py", "import {{ name }}\n"),
        ("t.py", "{% if cli %}\n    import click\n{% endif %}\n"),
        ("new.py", "lazy import json\n"),
        ("new.py", 'a = t"{1}"\n'),
        ("new.py", "def f[T = int](a: T): ...\n"),
        ("new.py", "try:\n    pass\nexcept OSError, KeyError:\n    pass\n"),
        ("a.toml", "a = {\n  b = 1,\n}\n"),
        ("d.py", "# tool\\nimport os\\nprint(os.name)\\n"),
    ],
)
async def test_a_doubted_write_goes_through_when_it_is_repeated(project, solo, path, content):
    await solo(*(call("write_file", path=path, content=content) for _ in range(2)))
    assert project.read(path) == content


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("a.py", "def f(:\n    pass\n"),
        ("a.py", "def f()\n    pass\n"),
        ("a.py", "a = = 1\n"),
        ("a.py", "if a:\nb\n"),
        ("a.py", "return 1\n"),
        ("package.json", '{"a": 1\n'),
        ("a.toml", "a = \n"),
        ("a.yml", "a: [b\n"),
        ("a.ipynb", '{"cells": 1}'),
    ],
)
async def test_a_certain_error_stays_refused(project, solo, path, content):
    results = await solo(*(call("write_file", path=path, content=content) for _ in range(2)))
    assert ["would break the syntax" in result.text for result in results] == [True, True]
    assert not (project.root / path).exists()


async def test_only_the_same_call_overrules_a_doubt_and_the_user_is_told(project, solo):
    writes = (call("write_file", path="a.js", content=f"f(1;\n{tail}") for tail in ("", "g", "g"))
    assert [result.is_error for result in await solo(*writes)] == [True, True, False]
    assert any("a.js" in notice.text for notice in project.seen("notice"))


@pytest.mark.parametrize(
    ("content", "doubted"),
    [("# a\\nimport b\\n", True), ('print("a\\nb\\n")', False), ("# a\\nb\\n\nc = 1\n", False)],
)
async def test_line_breaks_escaped_twice_are_doubted(solo, content, doubted):
    write = call("write_file", path="d.py", content=content)
    edit = call("edit_file", path="calc.py", old="", new=content)
    assert ["real line breaks" in r.text for r in await solo(write, edit)] == [doubted] * 2
