"""In these projects `§` is a name that the rename must change. All else must stay."""

import pytest
from support.workspace import lay_out, staged_text

from agents.core.errors import ToolError
from agents.workspace.symbols import rename_symbol

TOTAL = "def §(x):\n    return x\n"
CART = "class Cart:\n    def §(self):\n        return 1\n"
BILL = "class Bill:\n    def total(self):\n        return self.total()\n"

PROJECTS = {
    "python imports": {
        "shop/calc.py": '__all__ = ["§", "other"]\n' + TOTAL + "y = §(1)  # total\n",
        "shop/__init__.py": "from .calc import §\n__all__ = ('§',)\n",
        "shop/a.py": "from . import calc\nfrom shop import § as t\ncalc.§(t)\ntotal = 1\n",
        "b.py": "import shop.calc\nimport shop.calc as c\nshop.calc.§(c.§, shop.§)\n",
        "c.py": "from shop.calc import *\nf'{§(1)}'\nx.total()\nf(total=§)\n",
        "d.py": "def f():\n    from shop.calc import (\n        §,\n    )\n    return §\n",
        "tests/test_e.py": "from shop import calc\npatch('shop.calc.§')\ngetattr(calc, '§')\n",
    },
    "python namesakes": {
        "src/app/calc.py": TOTAL,
        "src/app/total.py": "def total():\n    pass\n",
        "tests/a.py": "from app.total import total\ntotal()\nfrom app import calc\ncalc.§()\n",
        "b.py": "from numpy import total\nimport app.total\ntotal(app.total.total)\n",
    },
    "python scopes": {
        "a.py": TOTAL
        + "def f(total=§):\n    return total\n"
        + "def g():\n    total = 0\n    def h():\n        nonlocal total\n        total += 1\n"
        + "def i():\n    global §\n    § = None\n"
        + "class K:\n    total = §\n    def m(self):\n        return §(self.total)\n"
        + "y = [total for total in z], lambda total: total, §\n",
    },
    "python annotations": {
        "a.py": "class §:\n    def f(self, a: '§', b: Literal['total']) -> list['§']: ...\n",
        "a.pyi": "class §: ...\n",
    },
    "python nested function": {
        "a.py": "def f():\n    def §():\n        return §()\n    return §\nprint(total)\n",
    },
    "python method": {
        "a.py": CART + "    alias = §\nclass Big(Cart):\n    def f(self):\n        self.§()\n",
        "b.py": "import math\ndef f(c, total):\n    c.§(math.total, total)\n"
        "patch('a.Cart.§')\ngetattr(c, '§')\n",
    },
    "python method with a namesake": {
        "a.py": CART + BILL,
        "b.py": "from a import *\ndef f(c: Cart):\n    b = Bill()\n"
        "    return c.§() + b.total() + Cart().§() + Cart.§(c)\n"
        "class Till:\n    def __init__(self):\n        self.cart = Cart()\n"
        "    def f(self):\n        self.cart.§()\n",
    },
    "python types that only the language server infers": {
        "a.py": CART + BILL,
        "b.py": "from a import *\ndef pick() -> Cart: ...\ndef f(bills: list[Bill]):\n"
        "    return '🛒', pick().§(), [b.total() for b in bills], bills[0].total()\n",
    },
    "python method that a library also has": {
        "a.py": CART,
        "b.py": "from collections import Counter\ndef f(c):\n    return Counter().total(), c.§()\n",
    },
    "python module under another name": {
        "a.py": TOTAL,
        "b.py": "import a\nm = a\nm.§(1)\n",
    },
    "python attribute of a proxy": {
        "a.py": CART,
        "b.py": "from unittest.mock import Mock\nMock().§()\n",
    },
    "python method of a library's subclass": {
        "a.py": CART.replace("Cart", "Cart(Model)") + "Cart().§()\n",
    },
    "python method without a real base": {
        "a.py": CART.replace("Cart", "Cart(object, metaclass=abc.ABCMeta)"),
    },
    "java private method": {"A.java": "class A implements I {\n  private void §() {}\n}\n"},
    "rust test module": {"a.rs": "#[cfg(test)]\nmod t {\n    fn §() { §() }\n}\n"},
    "python property": {
        "a.py": "class A:\n    @property\n    def §(self): ...\n"
        "    @§.setter\n    def §(self, v): ...\n",
    },
    "python dataclass field": {
        "a.py": "@dataclass\nclass A:\n    §: int\nA(§=1).§\nprint(total=1)\n",
    },
    "javascript modules": {
        "lib/calc.js": "export function §(x) { return §(x) }\nfunction f(total) { total() }\n",
        "lib/index.js": "export * from './calc.js';\n",
        "a.mjs": "import { § } from './lib';\n§(x.total, { total: 1 }, `${§}`);\n",
        "b.js": "import * as c from './lib/calc';\nimport { § as t } from '@/lib/calc';\nc.§(t);\n",
        "c.js": "import { total } from 'lodash';\ntotal();\nexport { § as s } from './lib/calc';\n",
        "d.jsx": "import { § } from './lib';\nfunction f() { { var total } total }\n<total a={§}/>",
    },
    "commonjs": {
        "calc.js": "const § = () => 1;\nmodule.exports = { §, other: § };\n",
        "again.js": "const { § } = require('./calc');\nexports.§ = §;\n",
        "a.js": "const c = require('./again');\nconst { §: t } = c;\nc.§(require('./calc').§);\n",
    },
    "commonjs assignment": {
        "calc.js": "exports.§ = function () { return exports.§(); };\n",
        "a.js": "const { § } = require('./calc');\n§();\n",
    },
    "plain scripts": {"a.js": "function §() {}\n", "b.js": "§();\n"},
    "javascript method": {
        "a.js": "class Cart {\n  §() { return this.§(); }\n}\n",
        "b.js": "const fs = require('fs');\nconst c = new Cart();\nc?.§(fs.total, [].total);\n",
        "c.js": "Date.total();\n",
    },
    "typescript": {
        "a.ts": "export interface § { a: §[] }\n",
        "b.tsx": "import type { § } from './a';\nimport * as n from './a';\nlet x: § | n.§;\n",
    },
    "typescript namespace": {"a.ts": "namespace N {\n  export function §() {}\n}\nN.§();\n"},
    "go": {
        "a.go": "package p\nfunc §() int { return 1 }\ntype T struct{ total int }\n",
        "b.go": "package p\nfunc f(t T) {\n\ttotal := §()\n\tg(total, t.total)\n}\n"
        "var v = T{total: §()}\n",
        "q/c.go": "package q\nfunc total() { total() }\n",
    },
    "go method": {
        "a.go": "package p\ntype Cart struct{}\nfunc (c *Cart) §() { c.§() }\n"
        "func (b Bill) total() { b.total() }\nfunc f() {\n\tc := NewCart()\n\tc.§()\n}\n",
    },
    "rust": {
        "src/calc.rs": "pub fn §() {}\nmod tests {\n    use super::§;\n}\n",
        "src/main.rs": "use crate::calc::{§, other};\nfn main() {\n    let total = §();\n"
        '    println!("{total} {}", calc::§(), s.total);\n}\n',
        "src/b.rs": "use std::iter::total;\nfn f() { total() }\n",
        "tests/t.rs": "fn t() { my_shop::§() }\n",
        "Cargo.toml": '[package]\nname = "my-shop"\n',
    },
    "rust function and module": {
        "lib.rs": "mod total;\nuse crate::total::A;\nfn §() { total::f(§::<A>()) }\n",
    },
    "rust nested function": {"a.rs": "fn f() {\n    §();\n    fn §() {}\n}\n"},
    "rust associated constant": {
        "a.rs": "impl Cart {\n    #[cfg(a)]\n    const §: u8 = 1;\n    const §: u8 = Self::§;\n}\n"
        "impl Bill {\n    const total: u8 = Cart::§ + Bill::total;\n}\n",
    },
    "python script in a package": {
        "p/calc.py": TOTAL,
        "p/__init__.py": "",
        "p/run.py": "from calc import §\n",
    },
    "python module named as a standard one": {
        "tools/math.py": TOTAL,
        "a.py": "import math\nmath.total()\n",
    },
    "rust type": {
        "a.rs": "struct § { a: i32 }\nimpl § {\n    fn new() -> § { § { a: 1 } }\n}\n",
    },
    "rust method": {
        "a.rs": "impl Cart {\n    fn §(&self) -> i32 { self.total + self.§() }\n}\n"
        "struct Cart { total: i32 }\nfn f(c: &Cart) { assert!(c.§(), Cart::§(c), Vec::total()) }\n",
    },
    "java method": {
        "Cart.java": "class Cart {\n  int total;\n  static int §() { return total + §(1); }\n"
        "  static int §(int a) { int total = §(); return total; }\n}\n",
        "B.java": "import static p.Cart.§;\nclass B {\n  void f(Cart c) { c.§(§(), Cart::§); }\n}",
    },
    "java inner class": {
        "A.java": "class Cart {\n  void §() {}\n  class Line {\n    void f() { §(); }\n  }\n}\n",
        "B.java": "class B {\n  void total() {}\n  void f() { total(); }\n}\n",
    },
    "java library class": {"A.java": "class A {\n  int §() { return Log.total(§()); }\n}\n"},
    "java field": {
        "Cart.java": "class Cart {\n  int §;\n  Cart(int total) { this.§ = total; }\n"
        "  int get() { return § + b.total(); }\n}\n",
    },
    "c": {
        "a.c": "int §(int a) { return a; }\n",
        "a.h": "int §(int a);\nint g(int total);\n"
        "#define T(x) §(x.total)\n#define U(total) total\n",
        "b.c": "int f(struct s *p) { { int total = 1; } return §(p->total); }\n",
        "c.c": "static int total(void) { return total(); }\n",
    },
    "c typedef": {"a.h": "typedef struct § {\n  struct § *next;\n} §;\n", "b.c": "§ *p;\n"},
    "c++ method": {
        "a.cpp": "int Cart::§() { return 1; }\nint Cart::f() { return §() + this->§(); }\n",
        "a.h": "class Cart {\n  int §();\n};\n",
        "b.cpp": "int g(Cart &c) { return c.§(); }\n",
    },
    "c++ class": {
        "a.hpp": "namespace n {\nclass § {\n  §();\n  ~§();\n};\n}\n",
        "a.cpp": "using n::§;\n§::§() {}\nn::§ x;\nstd::total y;\n",
    },
}

AMBIGUOUS = {
    "unknown receiver": {"a.py": CART + BILL + "def f(x):\n    x.total()\n"},
    "either of two types": {"a.py": CART + BILL + "def f(x: Cart | Bill):\n    x.total()\n"},
    "override": {"a.py": CART + BILL.replace("Bill", "Bill(Cart)")},
    "base class": {"a.py": CART.replace("Cart", "Cart(Bill)"), "b.py": BILL},
    "rebound import": {"a.py": TOTAL, "b.py": "from a import total\ntotal = total(1)\n"},
    "two modules of a name": {"x/a.py": TOTAL, "y/a.py": TOTAL, "b.py": "from a import total\n"},
    "module of unknown origin": {"a.py": TOTAL, "b.py": "a = import_module(m)\na.total()\n"},
    "unresolved require": {"a.js": "exports.§ = () => 1;\n", "b.js": "require('./x').total();\n"},
    "destructured method": {"a.js": "class A {\n  §() {}\n}\nconst { total } = a;\n"},
    "go interface": {"a.go": "package p\nfunc (c C) §() {}\ntype I interface {\n\ttotal()\n}\n"},
    "go build variants": {"a.go": "package p\nfunc §() {}\n", "b.go": "package p\nfunc §() {}\n"},
    "two c definitions": {"a.c": "int §() {}\n", "b.c": "int §() {}\n"},
    "java anonymous class": {
        "A.java": "class Cart {\n  void §() {}\n}\n",
        "B.java": "class Bill {\n  Cart c = new Cart() {\n    void total() {}\n  };\n}\n",
    },
    "rust optional module": {
        "a.rs": "#[cfg(old)]\n#[doc(hidden)]\nmod alloc {\n    pub fn §() {}\n}\n",
        "b.rs": "use crate::alloc::total;\n",
    },
    "go embedded type": {"a.go": "package p\ntype § int\ntype B struct {\n\t*§\n}\n"},
    "pytest fixture": {"a.py": "@pytest.fixture\n" + TOTAL, "b.py": "def test(total): ...\n"},
    "javascript index": {"a.js": "class A {\n  §() {}\n}\nnew A()['total']();\n"},
    "rust glob": {"a.rs": "fn §() {}\n", "b.rs": "fn §() {}\n", "c.rs": "fn f() { total() }\n"},
}


def rename(root, files, to="amount", name="total"):
    workspace = lay_out(root, {p: t.replace("§", name.split(".")[-1]) for p, t in files.items()})
    symbol = f"Cart.{name}" if "Bill" in "".join(files.values()) else name
    called = "()" if "static int §" in "".join(files.values()) else ""
    return workspace, rename_symbol(workspace, next(iter(files)), symbol + called, to)


def renamed(files, to):
    return {path: text.replace("§", to) for path, text in files.items() if "§" in text}


@pytest.mark.parametrize("case", PROJECTS)
def test_a_rename_changes_every_reference_and_nothing_else(tmp_path, case):
    workspace, _ = rename(tmp_path, PROJECTS[case])
    assert staged_text(workspace) == renamed(PROJECTS[case], "amount")


@pytest.mark.parametrize("case", AMBIGUOUS)
def test_an_ambiguous_rename_is_refused_with_its_places(tmp_path, case):
    with pytest.raises(ToolError, match=r"(?s)ambiguous.*\.\w+:\d+: "):
        rename(tmp_path, AMBIGUOUS[case])


def test_a_name_that_lists_also_have_needs_a_known_receiver(tmp_path):
    known = {"a.py": CART + "c, seen = Cart(), 1\nd = Cart()\ns = set()\nd.§(s.add(1))\n"}
    workspace, _ = rename(tmp_path, known, name="add")
    assert staged_text(workspace) == renamed(known, "amount")
    with pytest.raises(ToolError, match="ambiguous"):
        rename(tmp_path, {"a.py": CART + "def f(x):\n    x.add(1)\n"}, name="add")


@pytest.mark.parametrize(
    "files",
    [
        {"a.py": TOTAL + "amount = 1\n"},
        {"a.py": TOTAL + "def f(amount):\n    return §(amount)\n"},
        {"a.py": TOTAL, "b.py": "from a import §\nprint(amount)\n"},
        {"a.py": CART + "    def f(self):\n        self.amount = 1\n"},
        {"a.go": "package p\nfunc §() {}\n", "b.go": "package p\nfunc amount() {}\n"},
    ],
)
def test_a_name_that_is_taken_is_refused(tmp_path, files):
    with pytest.raises(ToolError, match="`amount` is taken"):
        rename(tmp_path, files)


@pytest.mark.parametrize(
    ("path", "to"), [("a.py", "class"), ("a.py", "a b"), ("a.js", "return"), ("a.py", "total")]
)
def test_what_cannot_be_a_new_name_is_refused(tmp_path, path, to):
    with pytest.raises(ToolError, match=r"cannot be a name|already"):
        rename(tmp_path, {path: TOTAL if path == "a.py" else "function §() {}\n"}, to)


@pytest.mark.parametrize(
    ("files", "name"),
    [
        ({"a.py": CART}, "__len__"),
        ({"A.java": "class A {\n  @Override\n  void §() {}\n}\n"}, "go"),
        ({"a.rs": "trait T {\n    fn §();\n}\nimpl T for str {\n    fn §() {}\n}\n"}, "T.go"),
        ({"A.java": "class A implements I {\n  public void §() { §(); }\n}\n"}, "go"),
        ({"A.java": "class A {\n  public void §() {}\n}\nclass B extends A implements I {}"}, "go"),
        ({"A.java": "class A {\n  I i = new I() {\n    public void §() {}\n  };\n}\n"}, "go"),
        ({"A.java": "class A {\n  public String §() {}\n}\n"}, "toString"),
        ({"a.py": "class A(B):\n    def §(self):\n        super().§()\nA().§()\n"}, "save"),
        ({"a.py": "class A(http.Handler):\n    def §(self): ...\n"}, "do_GET"),
        ({"a.js": "class A extends Component {\n  §() {}\n}\n"}, "render"),
        ({"a.go": "package p\nfunc (a A) §() {}\n"}, "ServeHTTP"),
        ({"a.rs": "impl Display for A {\n    fn §() {}\n}\n"}, "fmt"),
    ],
)
def test_a_name_that_a_protocol_dictates_is_refused(tmp_path, files, name):
    with pytest.raises(ToolError, match="implicitly"):
        rename(tmp_path, files, name=name)


def test_a_shorthand_property_keeps_its_key(tmp_path):
    workspace, _ = rename(tmp_path, {"a.js": "function §() {}\nsend({ § });\n"})
    assert workspace.read("a.js") == "function amount() {}\nsend({ total: amount });\n"


def test_a_java_class_takes_its_file_along(tmp_path):
    files = {
        "p/Cart.java": "package p;\npublic class § {\n  §() {}\n}\n",
        "p/A.java": "package p;\nclass A { § c = new §(); }\n",
        "q/B.java": "package q;\nimport p.§;\nclass B { § c; }\n",
        "q/C.java": "package q;\nimport other.Cart;\nclass C { Cart c; }\n",
    }
    workspace, _ = rename(tmp_path, files, "Basket", "Cart")
    wanted = renamed(files, "Basket")
    assert staged_text(workspace) == wanted | {
        "p/Cart.java": None,
        "p/Basket.java": wanted["p/Cart.java"],
    }


@pytest.mark.parametrize("manifest", [{}, {"go.mod": "module x.org/shop\n"}])
def test_a_go_rename_follows_imports_and_keeps_the_name_exported(tmp_path, manifest):
    files = manifest | {
        "main.go": 'package main\nimport (\n\tc "x.org/shop/calc"\n)\nvar a = c.§(b.Total)\n',
    }
    files = {"calc/a.go": "package calc\nfunc §() {}\n"} | files
    workspace, _ = rename(tmp_path, files, "Sum", "Total")
    assert staged_text(workspace) == renamed(files, "Sum")
    with pytest.raises(ToolError, match="capital"):
        rename(tmp_path, files, "sum", "Total")


def test_the_old_name_in_prose_is_reported(tmp_path):
    _, note = rename(tmp_path, {"a.py": TOTAL + "# total\n", "README.md": "Call total.\n"})
    assert note.endswith("a.py, README.md.")


def test_a_rename_sees_staged_files_and_keeps_other_bytes(tmp_path):
    workspace = lay_out(
        tmp_path, {"a.py": b"\xef\xbb\xbf# \xfc\r\ndef total(): '\xfc'; total()\r\n"}
    )
    workspace.write("b.py", "from a import total\n")
    rename_symbol(workspace, "a.py", "total", "amount")
    assert (
        workspace.staged["a.py"].after
        == b"\xef\xbb\xbf# \xfc\r\ndef amount(): '\xfc'; amount()\r\n"
    )
    assert workspace.read("b.py") == "from a import amount\n"


def test_a_heading_is_not_renamed(tmp_path):
    with pytest.raises(ToolError, match="no identifier"):
        rename(tmp_path, {"a.md": "# §\n"})
