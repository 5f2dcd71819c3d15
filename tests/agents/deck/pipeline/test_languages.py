"""Replace, insert and delete in each language, and in files far longer than the window."""

import pytest
from support.pipeline import fenced

SCRIPT = "function {name}(n) {{\n  return n + {value};\n}}"
TYPED = "export function {name}(n: number): number {{\n  return n + {value};\n}}"
C = "int {name}(int n) {{\n    return n + {value};\n}}"
LANGUAGES = {
    "py": ("", "def {name}(n):\n    return n + {value}", ""),
    "js": ("", SCRIPT, ""),
    "ts": ("", TYPED, ""),
    "tsx": ("", TYPED, ""),
    "go": ("package steps\n\n", "func {name}(n int) int {{\n\treturn n + {value}\n}}", ""),
    "rs": ("", "fn {name}(n: i32) -> i32 {{\n    n + {value}\n}}", ""),
    "java": (
        "class Steps {\n",
        "    int {name}(int n) {{\n        return n + {value};\n    }}",
        "}\n",
    ),
    "c": ("", C, ""),
    "cpp": ("", C, ""),
}


class Steps:
    def __init__(self, bench, suffix):
        self.path, self.suffix = f"steps.{suffix}", suffix
        self.opening, self.template, self.closing = LANGUAGES[suffix]
        self.functions = [
            self.function(f"step_{n}", n) for n in range(500 if suffix == "py" else 9)
        ]
        bench.write({self.path: self.text})

    def function(self, name, value):
        return self.template.format(name=name, value=value)

    @property
    def text(self):
        gap = "\n\n\n" if self.suffix == "py" else "\n\n"
        return f"{self.opening}{gap.join(self.functions)}\n{self.closing}"


@pytest.fixture(params=LANGUAGES)
def steps(request, bench):
    return Steps(bench, request.param)


async def test_a_function_is_replaced(bench, steps):
    steps.functions[5] = steps.function("step_5", 7)
    await bench.run("Make step_5 add 7", fenced(steps.functions[5], steps.suffix))
    assert bench[steps.path] == steps.text


async def test_a_function_is_inserted(bench, steps):
    steps.functions.append(steps.function("leap", 9))
    reply = fenced(steps.functions[-1], steps.suffix)
    await bench.run(f"Add a function leap(n) to @{steps.path}", reply)
    assert bench[steps.path] == steps.text


async def test_a_function_is_deleted(bench, steps):
    del steps.functions[5]
    await bench.run("Delete step_5", reads="delete(step_5)")
    assert bench[steps.path] == steps.text


@pytest.mark.parametrize(
    ("request_", "reply", "lines"),
    [
        ("Change the quince to a pear in @list.txt", "one pear", ["one pear"]),
        ("Add a fig after the quince in @list.txt", "one quince\na fig", ["one quince", "a fig"]),
        ("Remove the quince from @list.txt", "item 999\nitem 1001", []),
    ],
)
async def test_plain_text_is_edited_by_the_line(bench, request_, reply, lines):
    items = [f"item {n}" for n in range(2_000)]
    bench.write({"list.txt": "\n".join([*items[:1000], "one quince", *items[1001:]])})
    await bench.run(request_, fenced(reply, "text"))
    assert bench["list.txt"] == "\n".join([*items[:1000], *lines, *items[1001:]])


async def test_only_the_fitting_statement_of_a_very_long_function_is_shown(bench):
    steps = "".join(f"    total += {n}\n" for n in range(1_000))
    middle = "    if frost:\n        total = 0\n"
    source = f"def grand_sum(total, frost):\n{steps}{middle}{steps}    return total\n"
    bench.write({"sums.py": source})
    await bench.run("In grand_sum, frost should give -1", fenced("if frost:\n    total = -1"))
    assert bench["sums.py"] == source.replace("total = 0", "total = -1")


async def test_a_span_that_cannot_fit_is_refused_without_a_request(bench):
    bench.write({"sums.py": "def grand_sum(total):\n" + "    total += 1\n" * 2_000})
    end = await bench.run("Make grand_sum faster")
    assert end.status == "incomplete"
    assert "Tag fewer lines" in end.reason


CLASS = (
    "class Tally {\n  constructor() {\n    this.n = 0;\n  }\n\n  bump() {\n    this.n += 1;\n  }\n"
)


async def test_a_script_method_is_read_without_its_class(bench):
    bench.write({"tally.js": CLASS + "}\n"})
    await bench.run("Make Tally.bump add 2", fenced("bump() {\n    this.n += 2;\n}", "js"))
    await bench.run("Add a method reset to Tally", fenced("reset() {\n  this.n = 0;\n}", "js"))
    added = "\n  reset() {\n    this.n = 0;\n  }\n}\n"
    assert bench["tally.js"] == CLASS.replace("+= 1", "+= 2") + added


async def test_a_doc_comment_goes_above_a_function_and_can_be_changed(bench):
    bench.write({"tally.js": CLASS + "}\n"})
    await bench.run(
        "Document Tally.bump",
        fenced("/**\n * One more.\n */\nbump() {\n  x();\n}", "js"),
        reads="document(bump)",
    )
    assert (
        bench["tally.js"] == CLASS.replace("  bump", "  /**\n   * One more.\n   */\n  bump") + "}\n"
    )
    reply = fenced("/** Count. */\nbump() {\n  this.n += 1;\n}", "js")
    await bench.run("Rewrite the comment of Tally.bump", always=reply, reads="document(bump)")
    assert bench["tally.js"] == CLASS.replace("  bump", "  /** Count. */\n  bump") + "}\n"


async def test_an_import_follows_the_package_line(bench):
    bench.write({"a.go": "package a\n\nfunc Shout(s string) string {\n\treturn s\n}\n"})
    code = "func Shout(s string) string {\n\treturn strings.ToUpper(s)\n}"
    await bench.run("Make Shout() use capitals", fenced(f'import "strings"\n\n{code}', "go"))
    assert bench["a.go"] == f'package a\n\nimport "strings"\n\n{code}\n'
