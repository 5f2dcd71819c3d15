import pytest
from support.workspace import lay_out

from agents.core.errors import ToolError
from agents.workspace.symbols import rewrite_symbol

METHOD = "class A:\n    def f(self):\n        return 1\n\n    g = 1\n"

CASES = [
    ("a.py", METHOD, "def f(self):\n    return 2\n"),
    ("a.py", METHOD, "\n    def f(self):\n        return 2\n\n"),
    ("a.py", METHOD, "def f(self):\n        return 2"),
    ("a.py", METHOD, "```python\ndef f(self):\r\n\treturn 2\r\n```"),
    ("a.py", METHOD.replace("    ", "\t"), "def f(self):\n    return 2"),
    ("a.py", "# Why.\ndef f():\n    return 1", "# Why.\ndef f():\n    return 2\n"),
    ("a.js", "class A {\n  f() {\n    return 1;\n  }\n}\n", "f() {\n    return 2;\n}"),
    ("a.js", "x = {\n  f() {\n    return 1;\n  },\n};\n", "f() {\n  return 2;\n}"),
    ("a.ts", "export const f = (): number => 1;\n", "export const f = (): number => 2;"),
    (
        "a.tsx",
        "function f() {\n  return <a b={1} />;\n}\n",
        "function f() {\n  return <a b={2} />;\n}",
    ),
    ("a.go", "package p\n\nfunc f() int {\n\treturn 1\n}\n", "func f() int {\n    return 2\n}"),
    ("a.rs", "struct f([u8; 1]);\nimpl f {}\n", "struct f([u8; 2]);"),
    (
        "A.java",
        "class A {\n  int f() { return 0; }\n  int f(int a) { return 1; }\n}\n",
        "int f(int a) { return 2; }",
    ),
    ("a.c", "int f(void)\n{\n    return 1;\n}\n", "int f(void)\n{\n    return 2;\n}"),
    (
        "a.cpp",
        "template <class T>\nT f() { return 1; }\n",
        "template <class T>\nT f() { return 2; }",
    ),
    ("a.md", "# f\n\nStep 1\n\n# g\n", "# f\n\nStep 2\n"),
]


@pytest.mark.parametrize(("path", "text", "code"), CASES)
def test_a_rewrite_lands_at_the_depth_and_in_the_style_of_the_file(tmp_path, path, text, code):
    workspace = lay_out(tmp_path, {path: text})
    rewrite_symbol(workspace, path, "f", code)
    assert workspace.read(path) == text.replace("1", "2", 1)


def test_reindenting_moves_a_docstring_but_not_the_inside_of_a_string(tmp_path):
    workspace = lay_out(tmp_path, {"a.py": METHOD})
    code = 'def f(self):\n    """One.\n\n    Two.\n    """\n    return """\n    text"""'
    rewrite_symbol(workspace, "a.py", "A.f", code)
    assert '\n\n        Two.\n        """\n        return """\n    text"""\n' in workspace.read(
        "a.py"
    )


@pytest.mark.parametrize(
    ("symbol", "code", "message"),
    [
        ("ff", "x = 1", "defines no `ff`. It has .*A.f"),
        ("f", "x = 1", r"A.f \(line 2\), B.f \(line 7\)"),
        ("A.f", " ", "delete_symbol"),
        ("A.f", "def f(self:\n    pass", "syntax"),
        ("h", "def h(): return 3", "lines 9, 10"),
    ],
)
def test_a_rewrite_that_cannot_be_placed_says_why(tmp_path, symbol, code, message):
    text = METHOD + "class B:\n    def f(self):\n        pass\ndef h(): ...\ndef h(): ...\n"
    with pytest.raises(ToolError, match=message):
        rewrite_symbol(lay_out(tmp_path, {"a.py": text}), "a.py", symbol, code)
