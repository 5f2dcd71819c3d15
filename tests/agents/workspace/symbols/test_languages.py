"""Edits by symbol in each language. `§` is a name that a rename must change; all else must stay."""

import pytest
from support.workspace import lay_out, staged_text

from agents.core.errors import ToolError
from agents.workspace.symbols import delete_symbol, rename_symbol, rewrite_symbol

KOTLIN_CART = "class Cart {\n  fun §() = 1\n}\n"
RUBY_CART = "class Cart\n  def §\n    1\n  end\nend\n"
PHP_CART = "<?php\nclass Cart {\n  function §() {}\n}\n"
SHELL = "§() {\n  echo 1\n}\n"
VUE = "<script setup>\nfunction §() {}\n</script>\n"

RENAMED = {
    "c# method": {
        "Cart.cs": "class Cart {\n  public int §() => 1;\n  int F() => §() + this.§();\n"
        "  int G(int total) => total;\n}\nclass Bill {\n  int total() => 2;\n}\n",
        "B.cs": "class B {\n  int F(Cart c, Bill b) {\n    var d = new Cart();\n"
        '    return c.§() + d?.§() + b.total() + $"the total {c.§()}".Length;\n  }\n}\n',
    },
    "c# class": {
        "A.cs": "namespace Shop.Core {\n  class § {\n    public §() {}\n  }\n}\n",
        "B.cs": "using Shop.Core;\nclass B { § a = new §(); List<Shop.Core.§> b; }\n",
    },
    "kotlin function": {
        "a.kt": "package shop\nfun §(n: Int) = n\nfun f(total: Int) = g(total = total)\n",
        "b.kt": 'package app\nimport shop.§\nval x = "${§(1)} in total"\n',
    },
    "kotlin property": {"a.kt": 'val § = 1\nfun f() = "$§ total"\n'},
    "kotlin method": {
        "a.kt": KOTLIN_CART + "fun f(c: Cart?) {\n  val d = Cart()\n  c?.§(d.§())\n}\n"
    },
    "swift method": {
        "a.swift": "struct Cart {\n  func §() -> Int { 1 }\n  func g() -> Int { self.§() }\n}\n",
        "b.swift": "extension Cart {\n  func f() -> Int { §() }\n}\nlet c = Cart()\nprint(c.§())\n",
    },
    "swift type": {"a.swift": "struct § {}\n", "b.swift": "extension § {}\nfunc f(a: §) { §() }\n"},
    "ruby method": {
        "a.rb": "class Cart\n  def §\n    1\n  end\n  def total?\n    § + self.§\n  end\n"
        "  def f(total)\n    total\n  end\nend\n",
        "b.rb": 'cart = Cart.new\nputs "total: #{cart.§}", Cart.new.§, cart.total?\n',
    },
    "php method": {
        "a.php": "<?php\nclass Cart {\n  function §() {\n    $total = $this->§();\n  }\n}\n",
        "b.php": "<?php\nfunction f(Cart $c) {\n  $d = new Cart();\n"
        "  $c->§($d->§(), Cart::§());\n}\n",
    },
    "php function": {
        "a.php": "<?php\nnamespace Shop;\nfunction §() {}\n",
        "b.php": "<?php\nuse function Shop\\§;\n§(\\Shop\\§(), $x->total());\n",
    },
    "bash function": {
        "lib.sh": SHELL + 'total=$(§)\necho "the total: $total" total-x\n',
        "run.sh": "source ./lib.sh\n§ | cat\n",
        "other.sh": "total() { :; }\ntotal\n",
    },
    "bash variable": {"a.sh": '§=1\nf() {\n  §=$((§ + 1))\n  echo "$§ ${§}"\n}\n'},
    "lua module": {
        "shop/cart.lua": "local M = {}\nfunction M.§(total)\n  return M.§(total)\nend\nreturn M\n",
        "shop/bill.lua": "local M = {}\nfunction M.total()\n  return M.total()\nend\nreturn M\n",
        "a.lua": "local c = require('shop.cart')\nlocal b = require 'shop.bill'\nc.§(b.total())\n",
    },
    "lua local": {
        "a.lua": "local function §()\nend\nreturn { total = §, x = y.total }\n",
        "b.lua": "local total = 1\nprint(total)\n",
    },
    "scala method": {
        "a.scala": "object Cart {\n  def §(n: Int) = n\n  def f = §(1)\n"
        "  def g(total: Int) = total\n}\n",
        "b.scala": 'import Cart.f\nval x = s"${Cart.§(1)}"\n',
    },
    "vue": {
        "a.vue": VUE + '<template>\n<p :a="§" @click="§()">A total: {{ §() }}</p>\n</template>\n',
        "b.vue": "<script setup>\nconst total = 1\n</script>\n<template>{{ total }}</template>\n",
    },
    "svelte": {
        "lib.ts": "export function §() {}\n",
        "b.svelte": '<p class="total">{row.total}</p>\n',
        "a.svelte": "<script>\n  import { § } from './lib';\n</script>\n<b on:x={§}>{§()}</b>\n",
    },
}
REFUSED = {
    "an unknown receiver": {"a.kt": KOTLIN_CART + "val x = load().total()\n"},
    "another this": {"a.kt": "class Cart {\n  fun §() = 1\n  fun f() = x.apply { total() }\n}\n"},
    "a caller in Java": {"a.kt": KOTLIN_CART, "B.java": "class B { int x = c.total(); }\n"},
    "a caller in Kotlin": {"A.java": "class A {\n  static void §() {}\n}\n", "b.kt": "A.total()\n"},
    "another package's": {"a.kt": "package a\nfun §() = 1\n", "b.kt": "import b.total\n"},
    "an override": {"a.kt": "class A : B() {\n  override fun §() = 1\n}\n"},
    "a subclass": {"a.rb": RUBY_CART + "class Big < Cart\n  def total\n  end\nend\n"},
    "an interface": {"a.cs": "class A : IOrder {\n  public int §() => 1;\n}\n"},
    "a view": {"a.cs": "class A {\n  public int §() => 1;\n}\n", "a.razor": "@a.total()\n"},
    "an initialiser": {"a.cs": "class A {\n  int § = 0;\n  B b = new B { total = 1 };\n}\n"},
    "a memberwise label": {"a.swift": "struct A {\n  var § = 0\n}\nlet a = A(total: 1)\n"},
    "a conformance": {
        "a.swift": "struct A {\n  func §() {}\n}\n",
        "b.swift": "extension A: P {}\n",
    },
    "a symbol": {"a.rb": RUBY_CART + "carts.map(&:total)\n"},
    "a reassigned receiver": {"a.rb": RUBY_CART + "c = Cart.new\nc = other\nc.total\n"},
    "a callable string": {"a.php": PHP_CART + "array_map([$c, 'total'], $x);\n"},
    "another case": {"a.php": PHP_CART, "b.php": "<?php\n$c->Total();\n"},
    "a trap": {"a.sh": SHELL + "trap 'total' EXIT\n"},
    "an argument": {"a.sh": SHELL + "xargs total\n"},
    "an exported variable": {"a.sh": "§=1\nexport total\n"},
    "a script that is not sourced": {"a.sh": SHELL, "b.sh": "total\n"},
    "a computed key": {"a.lua": "local M = {}\nfunction M.§() end\nM['total']()\nreturn M\n"},
    "an infix call": {"a.scala": "class A {\n  def §(n: Int) = n\n}\nval x = a total 1\n"},
    "a loop in markup": {
        "a.vue": VUE + '<template><p v-for="total in x">{{ total }}</p></template>'
    },
    "a shorthand in markup": {"a.svelte": "<script>\nlet § = 1;\n</script>\n<Row {total} />\n"},
    "an automatic import": {"a.ts": "export function §() {}\n", "b.vue": "<p>{{ total() }}</p>"},
    "a store": {"a.svelte": "<script>\nconst § = writable(1);\nlog($total);\n</script>\n"},
    "a property that a parent sets": {
        "a.svelte": "<script>\nexport let § = 1;\n</script>\n",
        "b.svelte": "<script>\nlet total = 2;\n</script>\n<A total={1} />\n",
    },
    "a name that is taken": {"a.lua": "local function §() end\nlocal amount = 1\n"},
}
# The file with a place for a definition, the definition, and its indentation.
DEFINITIONS = {
    "a.cs": ("class A {{\n{}    int G() => 2;\n}}\n", "[Pure]\nint total() {\n    return 1;\n}", 4),
    "a.kt": ("class A {{\n{}    fun g() = 2\n}}\n", "fun total(): Int {\n    return 1\n}", 4),
    "a.swift": ("struct A {{\n{}    let g = 2\n}}\n", "func total() -> Int {\n    return 1\n}", 4),
    "a.rb": ("class A\n{}  def g; end\nend\n", "# Why.\ndef total\n  1\nend", 2),
    "a.php": ("<?php\nclass A {{\n{}    const G = 2;\n}}\n", "function total() {\n    f(1);\n}", 4),
    "a.sh": ("{}g() {{ :; }}\n", "total() {\n  echo 1\n}", 0),
    "a.lua": ("local M = {{}}\n{}return M\n", "-- Why.\nfunction M.total()\n  return 1\nend", 0),
    "a.scala": ("object A:\n{}  val g = 2\n", "def total: Int =\n  1", 2),
    "a.vue": ("<script setup>\n{}g()\n</script>\n<p>é</p>\n", "function total() {\n  f(1)\n}", 0),
    "a.svelte": ("<script>\n{}  g()\n</script>\n", "function total() {\n  f(1)\n}", 2),
}


def rename(root, files):
    workspace = lay_out(root, {path: text.replace("§", "total") for path, text in files.items()})
    path, text = next(iter(files.items()))
    rename_symbol(workspace, path, "Cart.total" if "class Cart" in text else "total()", "amount")
    return workspace


def holding(path, definition):
    template, _, depth = DEFINITIONS[path]
    return template.format("".join(f"{' ' * depth}{line}\n" for line in definition.split("\n")))


@pytest.mark.parametrize("case", RENAMED)
def test_a_rename_changes_every_reference_and_nothing_else(tmp_path, case):
    files = RENAMED[case]
    wanted = {path: text.replace("§", "amount") for path, text in files.items() if "§" in text}
    assert staged_text(rename(tmp_path, files)) == wanted


@pytest.mark.parametrize("case", REFUSED)
def test_a_rename_that_cannot_be_shown_safe_is_refused(tmp_path, case):
    with pytest.raises(ToolError, match=r"ambiguous|may be used|is taken"):
        rename(tmp_path, REFUSED[case])


def test_a_php_class_takes_its_file_along(tmp_path):
    files = {"Cart.php": "<?php\nclass Cart {}\n", "a.php": "<?php\n$c = new Cart();\n"}
    workspace = lay_out(tmp_path, files)
    rename_symbol(workspace, "Cart.php", "Cart", "Basket")
    assert staged_text(workspace) == {
        "Cart.php": None,
        "Basket.php": "<?php\nclass Basket {}\n",
        "a.php": "<?php\n$c = new Basket();\n",
    }


@pytest.mark.parametrize("path", DEFINITIONS)
def test_a_rewrite_replaces_the_definition_at_its_depth(tmp_path, path):
    old = DEFINITIONS[path][1]
    workspace = lay_out(tmp_path, {path: holding(path, old)})
    rewrite_symbol(workspace, path, "total", old.replace("1", "7"))
    assert workspace.read(path) == holding(path, old.replace("1", "7"))


@pytest.mark.parametrize("path", DEFINITIONS)
def test_an_unused_definition_is_deleted_with_its_comment(tmp_path, path):
    workspace = lay_out(tmp_path, {path: holding(path, DEFINITIONS[path][1])})
    delete_symbol(workspace, path, "total")
    assert workspace.read(path) == DEFINITIONS[path][0].format("")


@pytest.mark.parametrize("case", ["kotlin method", "ruby method", "bash function", "vue"])
def test_a_definition_in_use_is_not_deleted(tmp_path, case):
    files = {path: text.replace("§", "total") for path, text in RENAMED[case].items()}
    name = "Cart.total" if "method" in case else "total()"
    path = next(iter(files))
    with pytest.raises(ToolError, match="still in use"):
        delete_symbol(lay_out(tmp_path, files), path, name)


def test_a_deleted_function_takes_its_plain_import_along(tmp_path):
    files = {"a.kt": "package a\nfun total() = 1\n", "b.kt": "import a.total\nimport a.f\n"}
    workspace = lay_out(tmp_path, files)
    delete_symbol(workspace, "a.kt", "total")
    assert staged_text(workspace) == {"a.kt": "package a\n", "b.kt": "import a.f\n"}
