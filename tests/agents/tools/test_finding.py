import pytest
from support.projects import git
from support.workspace import lay_out, staged_text

from agents.core.errors import ToolError
from agents.testing import call
from agents.workspace.globs import select
from agents.workspace.symbols import rename_symbol

NAMES = "top.ts src/a.ts src/b.tsx src/c.md src/deep/d.ts lib/e.ts app/[id]/page.tsx shared/u.py"


@pytest.fixture
def workspace(project):
    (project.root / "calc.py").unlink()
    files = {".gitignore": "dist/\n", "dist/x.js": "built\n"}
    workspace = lay_out(project.root, files | dict.fromkeys(NAMES.split(), "mark\n"))
    (project.root / "app/common").symlink_to("../shared")
    (project.root / "shared/loop").symlink_to(".")
    return workspace


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("{src,lib}/*.{ts,tsx}", "lib/e.ts src/a.ts src/b.tsx"),
        ("src/{a,{b,c}}.*", "src/a.ts src/b.tsx src/c.md"),
        ("ROOT/src/*.ts", "src/a.ts"),
        ("ROOT/*.ts", "top.ts"),
        ("./*.ts", "top.ts"),
        ("/*.ts", "top.ts"),
        ("/src/*.ts", "src/a.ts"),
        ("src/**.ts", "src/a.ts src/deep/d.ts"),
        ("*/*.ts", "lib/e.ts src/a.ts"),
        ("deep/", "src/deep/d.ts"),
        ("src/[ab].ts*", "src/a.ts src/b.tsx"),
        ("app/[id]/page.tsx", "app/[id]/page.tsx"),
        ("**/[id]/*.[jt]sx", "app/[id]/page.tsx"),
        ("app/common/*.py", "shared/u.py"),
        ("app/**/*.py", "shared/u.py"),
        ("dist/*.js", "dist/x.js"),
        ("absent/*.ts", ""),
    ],
)
def test_a_glob_finds_the_files_that_exist(workspace, pattern, found):
    pattern = pattern.replace("ROOT", str(workspace.root))
    assert sorted(select(workspace, ".", [pattern]).files) == found.split()


@pytest.mark.parametrize(
    "pattern", ["*.@(ts|md)", "*.{ts", "f{1..3}", "../*.ts", "/nowhere/*.ts", "{a,b}" * 20]
)
def test_a_glob_that_is_not_understood_is_refused(workspace, pattern):
    with pytest.raises(ToolError):
        select(workspace, ".", [pattern])


@pytest.mark.parametrize(
    ("asked", "found"),
    [
        (call("list_files", path="**/*.tsx"), "app/[id]/page.tsx\nsrc/b.tsx"),
        (call("list_files", path="app/[id]"), "app/[id]/page.tsx"),
        (call("glob", pattern="*.ts", path="src"), "src/a.ts\nsrc/deep/d.ts"),
        (call("search", pattern="mark", path="src/*.ts"), "src/a.ts:1: mark"),
        (call("search", pattern="mark", include="*.{md,x},*.y"), "src/c.md:1: mark"),
        (call("search", pattern="mark", path="src", exclude="*.ts*"), "src/c.md:1: mark"),
        (
            call("list_files", path="app"),
            "app/[id]/page.tsx\nshared/u.py\n[Through links: app/common -> shared.]",
        ),
    ],
)
async def test_listing_and_search_take_globs_and_follow_links(workspace, solo, asked, found):
    (result,) = await solo(asked)
    assert result.text == found


async def test_a_glob_given_as_the_text_to_find_is_pointed_out(workspace, solo):
    (result,) = await solo(call("search", pattern="**/*.ts"))
    assert "list_files" in result.text


@pytest.mark.parametrize(
    "data",
    [b'a = "\0"; MARK = 1;\n', "MARK\r\n".encode("utf-16"), "MARK".encode("utf-32"), b"a\rMARK\r"],
)
async def test_text_in_any_usual_form_is_searched(project, solo, data):
    (project.root / "k").write_bytes(data)
    (result,) = await solo(call("search", pattern="MARK"))
    assert result.text.startswith("k:")


async def test_a_search_that_finds_nothing_names_what_it_left_out(workspace, solo, tmp_path):
    lay_out(tmp_path, {"outside/a": "built"})
    lay_out(workspace.root, {"a.bin": b"\0\1\xffbuilt", ".env": "built"})
    (workspace.root / "away").symlink_to(tmp_path / "outside")
    (result,) = await solo(call("search", pattern="built"))
    assert all(name in result.text for name in ("a.bin", "dist/", "away"))
    assert not any(text in result.text for text in ("No line matches", ".env", "built"))


def test_ignore_rules_do_not_hide_tracked_files(tmp_path):
    files = {"a.py": "def total(): ...\n", "lib/use.py": "from a import total\n", "lib/.env": ""}
    workspace = lay_out(tmp_path, files | {".gitignore": "lib/\n", "lib/built.py": ""})
    git(tmp_path, "init", "-q")
    git(tmp_path, "add", "-f", *files)
    assert workspace.files() == [".gitignore", "a.py", "lib/use.py"]
    assert workspace.files("lib") == ["lib/built.py", "lib/use.py"]
    rename_symbol(workspace, "a.py", "total", "whole")
    assert staged_text(workspace)["lib/use.py"] == "from a import whole\n"
