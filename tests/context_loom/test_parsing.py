import subprocess
import sys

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
    "a.cs": (
        "using A.B;\nnamespace Shop {\n[Serializable]\nclass Cart : Base {\n  const int Max = 1;\n"
        "  public int Size { get; set; }\n  int Total() {\n    return add();\n  }\n}\n}\n",
        "module Shop 2-11, class Shop.Cart 3-10, field Shop.Cart.Max 5-5, "
        "field Shop.Cart.Size 6-6, method Shop.Cart.Total 7-9",
        "A.B 1-1",
    ),
    "a.kt": (
        "import a.b.C\nconst val MAX = 1\nclass Cart(val n: Int) : Base() {\n  @Test\n"
        "  fun total(): Int {\n    val x = 1\n    return add(x)\n  }\n}\nfun String.up() = 1\n",
        "constant MAX 2-2, class Cart 3-9, field Cart.n 3-3, method Cart.total 4-8, "
        "function up 10-10",
        "a.b.C 1-1",
    ),
    "a.swift": (
        "import Foundation\nlet limit = 1\nstruct Cart {\n  var size = 0\n  init() {}\n}\n"
        "extension Cart {\n  @inlinable\n  func total() -> Int { add() }\n}\ntypealias Id = Int\n",
        "variable limit 2-2, class Cart 3-6, field Cart.size 4-4, method Cart.init 5-5, "
        "impl Cart 7-10, method Cart.total 8-9, type Id 11-11",
        "Foundation 1-1",
    ),
    "a.rb": (
        "require 'json'\nmodule Shop\n  MAX = 1\n  class Cart < Base\n    def empty?\n"
        "      add(1)\n    end\n    def self.make; end\n  end\nend\n",
        "type Shop 2-10, constant Shop.MAX 3-3, class Shop.Cart 4-9, "
        "method Shop.Cart.empty? 5-7, method Shop.Cart.make 8-8",
        "json 1-1",
    ),
    "a.php": (
        "<?php\nuse A\\B;\nconst MAX = 1;\n#[Entity]\nclass Cart {\n  private int $n = 0;\n"
        "  function total() { return add(); }\n}\n",
        "constant MAX 3-3, class Cart 4-8, field Cart.n 6-6, method Cart.total 7-7",
        "A\\B 2-2",
    ),
    "piece.php": ("function f() {\n  return add();\n}\n", "function f 1-3", ""),
    "a.sh": (
        "#!/bin/sh\nsource ./x.sh\nMAX=1\nsum-up() {\n  local n=1\n  add 1\n}\n",
        "constant MAX 3-3, function sum-up 4-7",
        "./x.sh 2-2",
    ),
    "a.lua": (
        "local M = {}\nlocal x = require('a.b')\nfunction M:total()\n  return add()\nend\n"
        "local f = function()\nend\nM.MAX = 1\n",
        "constant M 1-1, variable x 2-2, method M.total 3-5, function f 6-7, field M.MAX 8-8",
        "a.b 2-2",
    ),
    "a.scala": (
        "import a.b.C\ncase class Cart(n: Int) {\n  val size = 1\n  def total: Int = add(1)\n}\n"
        "object Shop:\n  def open() =\n    1\n  // why\ntrait T\n",
        "class Cart 2-5, field Cart.size 3-3, method Cart.total 4-4, class Shop 6-8, "
        "method Shop.open 7-8, type T 10-10",
        "C 1-1",
    ),
    "a.vue": (
        "<template>\n  <p>é {{ f() }}</p>\n</template>\n<!-- <script>let no</script> -->\n"
        '<script setup lang="ts" generic="T extends A<B>">\nimport x from "./x"\n'
        "function f(): number {\n  return add()\n}\n</script>\n<style>p { top: 0 }</style>\n",
        "function f 7-9",
        "./x 6-6",
    ),
    "a.svelte": (
        "<script module>\n  export const MAX = 1;\n</script>\n<script>\n  let n = add();\n"
        "  $: twice = n * 2;\n</script>\n{#if n}<b>{n}</b>{/if}\n",
        "constant MAX 2-2, variable n 5-5",
        "",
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
    text = text.partition("</script>\n<s")[0]
    errors = syntax_errors(path, text + ") } ]\n")
    # Bash's grammar blames the statement at which it began to go wrong.
    assert errors if path == "a.sh" else text.count("\n") + 1 in errors


def test_a_grammar_is_loaded_only_when_its_language_is_read():
    script = (
        "import sys, context_loom.parsing as p; p.outline('a.lua', 'x = 1');"
        "print(*[name for name in sys.modules if name.startswith('tree_sitter_')])"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {name.partition(".")[0] for name in loaded} == {"tree_sitter_lua"}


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
    monkeypatch.setattr("context_loom.parsing.slices.MOST_TOKENS", 500)
    assert outline(path, text) == whole
    assert syntax_errors(path, text) == []
    assert syntax_errors(path, text.replace("f40(", "f40(("))


@pytest.mark.parametrize("text", ["x = [" + "1," * 500 + "]", "x = [\n" + "1,\n" * 500 + "]\n"])
def test_a_text_without_a_good_place_to_cut_is_still_read_to_its_end(monkeypatch, text):
    monkeypatch.setattr("context_loom.parsing.slices.MOST_TOKENS", 500)
    assert outline("a.py", "def f(): ...\n" + text).symbols[0].name == "f"
