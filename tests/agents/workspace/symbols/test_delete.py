"""In these projects the text between « and » must go. All else must stay."""

import re

import pytest
from support.workspace import lay_out, staged_text

from agents.core.errors import ToolError
from agents.workspace.symbols import delete_symbol

OLD = "def old():\n    return old()\n"

PROJECTS = {
    "python": {
        "a.py": f'__all__ = [«"old", »"b"]\n\n\n«# Why.\n@cache\n{OLD}\n\n»def b():\n    pass\n',
        "b.py": "from a import b«, old»\nb()\n",
        "c.py": "import os\n«from a import old as unused\n»\nos.x\n",
        "d.py": "from a import (\n    b,\n«    old,  # why\n»)\n__all__ = ('b',« 'old'»)\n",
        "f.py": '«from a import old\n\n»__all__ = [\n«    "old",\n»]\n',
        "e.py": "def old():\n    pass\nold()\n",
    },
    "python, last in the file": {"a.py": f"#!/bin/python\nx = 1\n«\n\n{OLD}»"},
    "python, first in the file": {"a.py": f"«{OLD}\n\n»x = 1"},
    "python, under a shebang": {"a.py": f"#!/bin/python\n«{OLD}»"},
    "python method": {
        "a.py": "class A:\n    b = 1\n«\n    def old(self):\n        pass\n»\n\nA()\n"
    },
    "python constant": {"a.py": "# Limits\n«old = 1  # why\n»b = 2\n"},
    "javascript": {
        "a.js": "«/**\n * Why.\n */\nexport function old() {}\n\n»export const b = 1;\n",
        "b.js": "import { «old, »b } from './a';\nb();\n",
        "c.js": "«import { old } from './a';\nexport { old } from './a';\n»go();\n",
        "d.js": "import d«, { old }» from './a';\n",
    },
    "commonjs": {
        "a.js": "«const old = () => 1;\n\n»module.exports = { b«, old: old» };\n"
        "«exports.old = old;\n»",
        "b.js": "«const { old } = require('./a');\n»const { b«, old: o» } = require('./a');\n",
    },
    "typescript": {"a.ts": "class A {\n«  @log\n  old(): void {}\n\n»  b() {}\n}\n"},
    "tsx": {"a.tsx": "«export default function old() {\n  return <a/>;\n}\n\n»let b;\n"},
    "go": {
        "a.go": 'package p\n\nimport (\n«\t"fmt"\n»\t"os"\n)\n\n'
        "«// old prints.\nfunc old() { fmt.Println(os.Args) }\n\n»var b = os.Args\n"
    },
    "go, with its only import": {"a.go": 'package p\n«\nimport "fmt"\n\nvar old = fmt.Sprint()\n»'},
    "rust": {
        "src/a.rs": "«/// Why.\n#[derive(Debug)]\nstruct old;\n\nimpl old {\n}\n\n»fn b() {}\n",
        "src/main.rs": "use a::{b«, old»};\n«use a::old;\nuse a::{old};\n»fn main() {}\n",
    },
    "java": {
        "A.java": "class A {\n  int b;\n«\n  /** Why. */\n  static void old() {}\n»}\n",
        "B.java": "«import static p.A.old;\n\n»class B {}\n",
    },
    "c": {
        "a.c": "«int old(void) {\n  return 1;\n}\n\n»int b;\n",
        "a.h": "«int old(void);\n»int c;\n",
    },
    "c macro": {"a.c": "«#define old 1\n»int b;\n"},
    "c++": {"a.cpp": "int b;\n«\nvoid A::old() {}\n»", "a.h": "class A {\n«  void old();\n»};\n"},
    "markdown": {"a.md": "# Top\n\n«## old\n\nText.\n\n»## New\n"},
    "toml": {"a.toml": "[a]\nx = 1\n«\n[old]\ny = 2\n»"},
}

IN_USE = {
    "a call": ({"a.py": OLD, "b.py": "from a import old\n\nold()\n"}, "b.py:3: old()"),
    "an alias": ({"a.py": OLD, "b.py": "from a import old as o\no()\n"}, "b.py:2: o()"),
    "a patch": ({"a.py": OLD, "b.py": "patch('a.old')\n"}, "b.py:1"),
    "any receiver": ({"a.py": "class A:\n    def old(s): ...\nx.old()\n"}, "a.py:3"),
    "a default import": (
        {"a.js": "export default function old() {}\n", "b.js": "import x from './a';\n"},
        "b.js:1",
    ),
    "another export name": ({"a.js": "function old() {}\nexport { old as b };\n"}, "a.js:2"),
    "a macro": ({"a.c": "int old() {}\n#define B old()\n"}, "a.c:2"),
}


@pytest.mark.parametrize("case", PROJECTS)
def test_a_delete_takes_the_definition_and_what_only_lists_it(tmp_path, case):
    files = PROJECTS[case]
    workspace = lay_out(tmp_path, {path: re.sub("[«»]", "", text) for path, text in files.items()})
    delete_symbol(workspace, next(iter(files)), "old")
    assert staged_text(workspace) == {
        path: re.sub("«[^»]*»", "", text) for path, text in files.items() if "«" in text
    }


@pytest.mark.parametrize("case", IN_USE)
def test_a_definition_in_use_stays_and_its_uses_are_named(tmp_path, case):
    files, place = IN_USE[case]
    workspace = lay_out(tmp_path, files)
    with pytest.raises(ToolError, match="still in use") as refusal:
        delete_symbol(workspace, next(iter(files)), "old")
    assert place in str(refusal.value)
    assert not workspace.staged


def test_a_python_block_that_is_left_empty_gets_a_pass(tmp_path):
    workspace = lay_out(tmp_path, {"a.py": "class A:\n    def old(self):\n        return 1\n"})
    delete_symbol(workspace, "a.py", "A.old")
    assert workspace.read("a.py") == "class A:\n    pass\n"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "old = 1; go()\n"),
        ("a.py", "old = b = 1\n"),
        ("a.js", "const old = 1,\n  b = 2;\n"),
        ("a.js", "class A { old() {} }\n"),
        ("A.java", "class A {\n  void old() {}\n  void old(int a) {}\n}\n"),
    ],
)
def test_other_code_is_never_deleted_along(tmp_path, path, text):
    with pytest.raises(ToolError, match="Use edit_file"):
        delete_symbol(lay_out(tmp_path, {path: text}), path, "old")
