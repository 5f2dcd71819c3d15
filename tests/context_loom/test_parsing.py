import pytest

from context_loom.parsing import language_of, outline, syntax_errors, syntax_tree

SAMPLES = {
    "a.py": (
        "import os, a.b as c\nfrom .x import (\n  y,\n)\nLIMIT = {\n  1: 2,\n}\n"
        "@final\nclass Cart(Base):\n    size: int = 0\n    @property\n"
        "    async def total(self):\n        return add(1)\n",
        "constant LIMIT 5-7, class Cart 8-13, field Cart.size 10-10, method Cart.total 11-13",
        "a.b 1-1, os 1-1, .x 2-4",
    ),
    "a.js": (
        "import x from './x';\nconst y = require('y');\nexport const f = (a) => {\n  add(a);\n};\n"
        "export default class K {\n  size = 1;\n  run() {}\n}\nexports.g = function () {};\n"
        "const api = {\n  get: () => 1,\n};\n",
        "variable y 2-2, function f 3-5, class K 6-9, field K.size 7-7, method K.run 8-8, "
        "function g 10-10, variable api 11-13, function get 12-12",
        "./x 1-1, y 2-2",
    ),
    "a.ts": (
        "export * from './x';\nexport interface Shape {\n  size: number;\n}\ntype Id = string;\n"
        "@Component({})\nexport class View {\n  @Input()\n  draw(): void { add(); }\n}\n",
        "type Shape 2-4, type Id 5-5, class View 6-10, method View.draw 8-9",
        "./x 1-1",
    ),
    "a.tsx": ("export function App() {\n  return <b>{add()}</b>;\n}\n", "function App 1-3", ""),
    "a.go": (
        'package a\nimport (\n  "fmt"\n)\nconst (\n  Low = 1\n  High = 2\n)\nvar size = 1\n'
        "type Cart struct {\n}\nfunc (c *Cart) Total() int {\n  return add()\n}\n",
        "constant Low 6-6, constant High 7-7, variable size 9-9, type Cart 10-11, "
        "method Cart.Total 12-14",
        "fmt 2-4",
    ),
    "a.rs": (
        "use std::fmt;\nconst MAX: u8 = 1;\n#[derive(Debug)]\n// why\nstruct Cart;\n"
        "impl Cart {\n  #[inline]\n  pub fn total(&self) { add() }\n}\n",
        "constant MAX 2-2, type Cart 3-5, impl Cart 6-9, method Cart.total 7-8",
        "std::fmt 1-1",
    ),
    "A.java": (
        "import a.b.C;\n@Entity\npublic class Cart {\n  static final int MAX = 1;\n"
        "  @Override\n  int total() { return add(); }\n}\n",
        "class Cart 2-7, field Cart.MAX 4-4, method Cart.total 5-6",
        "a.b.C 1-1",
    ),
    "a.c": (
        '#include "a.h"\n#define MAX 3\nstruct cart { int n; };\nstatic int size = 1;\n'
        "static char *\nname(void) {\n  return add();\n}\n",
        "constant MAX 2-2, type cart 3-3, variable size 4-4, function name 5-8",
        "a.h 1-1",
    ),
    "a.cpp": (
        "#include <map>\nnamespace shop {\ntemplate <class T>\nclass Cart {\n  int size() {}\n};\n"
        "int& Box::total() { return add(); }\n}\n",
        "module shop 2-8, class shop.Cart 3-6, method shop.Cart.size 5-5, "
        "method shop.Box.total 7-7",
        "map 1-1",
    ),
    "a.md": (
        "---\ntitle: x\n---\n# One #\n```\n# no\n```\n## C#\ntext\n\nTwo\n===\nend\n\n",
        "heading One 4-9, heading C# 8-9, heading Two 11-13",
        "",
    ),
    "a.rst": (
        "=====\nTitle\n=====\n\nPart\n----\ntext\n\nNext\n----\n",
        "heading Title 1-10, heading Part 5-7, heading Next 9-10",
        "",
    ),
    "a.toml": (
        '[project]\ntext = """\n[no]\n"""\n\n[[tool.x]] # why\na = 1\n',
        "table project 1-4, table tool.x 6-7",
        "",
    ),
}
CODE = [path for path in SAMPLES if not path.endswith(("md", "rst", "toml"))]


@pytest.mark.parametrize("path", SAMPLES)
@pytest.mark.parametrize(("mark", "ending"), [("", "\n"), ("\ufeff", "\r\n")])
def test_definitions_and_imports_have_exact_spans(path, mark, ending):
    text, symbols, imports = SAMPLES[path]
    found = outline(path, mark + text.replace("\n", ending))
    assert ", ".join(f"{s.kind} {s.qualified} {s.start}-{s.end}" for s in found.symbols) == symbols
    assert ", ".join(f"{i.module} {i.start}-{i.end}" for i in found.imports) == imports


@pytest.mark.parametrize("path", CODE)
def test_calls_are_references(path):
    assert "add" in outline(path, SAMPLES[path][0]).references


@pytest.mark.parametrize("path", CODE)
def test_only_broken_code_has_syntax_errors(path):
    text = SAMPLES[path][0]
    assert syntax_errors(path, text) == []
    assert text.count("\n") + 1 in syntax_errors(path, text + ") } ]\n")


def test_a_signature_is_one_line_without_comments():
    (symbol,) = outline("a.py", "@cache\ndef f(\n    a,\n) -> int:\n    # why\n    pass\n").symbols
    assert symbol.signature == "def f( a, ) -> int"


def test_undecodable_bytes_and_form_feeds_shift_no_lines():
    text = "A = '\udce9\u2028'\n\x0c\ndef f(): pass\n"
    assert [symbol.start for symbol in outline("a.py", text).symbols] == [1, 3]
    assert syntax_errors("a.py", text) == []


def test_deep_nesting_is_survived():
    assert outline("a.js", "const a = " + "f(" * 5000 + ")" * 5000).symbols[0].name == "a"


def test_an_unknown_language_has_no_structure():
    assert (language_of("A.PY"), language_of("py"), language_of("a.xyz")) == ("python", None, None)
    assert outline("a.xyz", "def f(): pass").symbols == ()
    assert syntax_tree("a.md", "# x") is None
    assert syntax_errors("a.xyz", "(") == []


@pytest.mark.parametrize(
    ("path", "head", "unit", "tail"),
    [
        ("a.py", "", 'import m{0}\n@d\ndef f{0}():\n    g{0}("""\ndef no(): ...\n""")\n', ""),
        ("a.py", "@d\nclass A:\n  class B:\n", "    @d\n    def f{0}():\n      g()\n", "x = 1\n"),
        ("a.py", "X = {\n  'a': [\n", "    (f{0}(), {0}),\n", "  ],\n}\ndef f(): ...\n"),
        ("a.rs", "", "#[test]\nfn f{0}() {{\ng{0}();\n}}\nimpl T{0} {{\nfn m() {{}}\n}}\n", ""),
        ("A.java", "class A {\n", "  @B\n  int f{0}() {{\n    g();\n  }}\n", "}\nclass C {}\n"),
    ],
)
def test_a_long_file_read_in_slices_has_the_same_outline(monkeypatch, path, head, unit, tail):
    text = head + "".join(map(unit.format, range(60))) + tail
    whole = outline(path, text)
    monkeypatch.setattr("context_loom.parsing.slices.MOST_TOKENS", 130)
    assert outline(path, text) == whole
    assert syntax_errors(path, text) == []
    assert syntax_errors(path, text.replace("f40(", "f40(("))


@pytest.mark.parametrize("text", ["x = [" + "1," * 500 + "]", "x = [\n" + "1,\n" * 500 + "]\n"])
def test_a_text_without_a_good_place_to_cut_is_still_read_to_its_end(monkeypatch, text):
    monkeypatch.setattr("context_loom.parsing.slices.MOST_TOKENS", 130)
    assert outline("a.py", "def f(): ...\n" + text).symbols[0].name == "f"
