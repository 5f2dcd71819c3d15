import os
import time
from pathlib import Path

import pytest
from support.projects import git, write

from context_loom import LoomError, SecretsRule
from context_loom.ignore import is_ignored
from context_loom.listing import MAX_FILES_AT_HOME, Lister, list_files

TREE = (
    "a.py",
    "a.log",
    "keep.log",
    "out/a.py",
    "out/b/c.log",
    "src/out",
    "src/a.pyc",
    "src/b/a.py",
)


def listed(root):
    return list_files(root, SecretsRule())


@pytest.mark.parametrize(
    "rules",
    [
        "*.log\n!keep.log",
        "out/",
        "/out",
        "out/\n!out/a.py",
        "out/*\n!out/a.py",
        "out/**\n!out/a.py",
        "out/**/",
        "*\n!*/\n!*.py",
        "*.log\n!out/",
        "**/b/*.py\n*.py[cod]",
        "\ufeffa.py  \r\n# a.log\r\n\\#x\r\n",
        "a[\n\\\n!\n/\n[z-a]\nkeep.log",
    ],
)
def test_ignore_rules_mean_what_they_mean_to_git(root, rules):
    write(root, {**dict.fromkeys(TREE, ""), ".gitignore": rules, "src/.gitignore": "!*.pyc"})
    without_repository = listed(root)
    git(root, "init", "-q")
    expected = sorted(git(root, "ls-files", "--others", "--exclude-standard").split())
    assert without_repository == listed(root) == expected


def test_a_subfolder_obeys_the_repository_above_it(root):
    git(root, "init", "-q")
    write(root, {".gitignore": "/src/b\nout/", ".git/info/exclude": "*.pyc"})
    write(root, dict.fromkeys(TREE, ""))
    assert listed(root / "src") == ["out"]


@pytest.mark.parametrize("name", [".config/git/ignore", "my ignores"])
def test_the_users_global_excludes_hold_unless_the_repository_lets_a_file_back_in(
    root, name, monkeypatch
):
    for variable in ("XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL"):
        monkeypatch.delenv(variable, raising=False)
    setting = '[core]\nexcludesFile = "~/my ignores"\n' * (name == "my ignores")
    write(Path.home(), {name: "*.notes\n", ".gitconfig": setting})
    git(root, "init", "-q")
    write(root, {".gitignore": "!our.notes", "our.notes": "", "my.notes": ""})
    assert listed(root) == [".gitignore", "our.notes"]
    assert is_ignored(root, "my.notes")


def test_an_ignored_folder_can_be_opened_as_a_project(root):
    git(root, "init", "-q")
    write(root, {".gitignore": "*", "work/a.py": ""})
    assert listed(root / "work") == ["a.py"]


def test_links_pipes_and_tool_folders_are_left_out(root):
    write(root, {"a.py": "", "env/pyvenv.cfg": "", "env/x.py": "", "node_modules/x/x.js": ""})
    write(root.parent, {"outside/b.py": ""})
    (root / "folder").symlink_to("../outside")
    (root / "file.py").symlink_to("../outside/b.py")
    os.mkfifo(root / ".gitignore")
    assert listed(root) == ["a.py"]


def test_a_lister_notices_new_files_and_edited_rules(root):
    write(root, {"src/a.py": "", "src/b.py": "", ".gitignore": ".*"})
    time.sleep(0.05)
    lister = Lister(root, SecretsRule())
    assert lister.files() == lister.files() == ["src/a.py", "src/b.py"]
    write(root, {".gitignore": ".*\nb.py"})
    assert lister.files() == ["src/a.py"]
    write(root, {"src/c.py": ""})
    assert lister.files() == ["src/a.py", "src/c.py"]


def test_a_home_folder_is_listed_only_while_it_is_small():
    home = write(Path.home(), {"a.py": "", ".cache/b.py": ""})
    assert listed(home) == ["a.py"]
    for number in range(MAX_FILES_AT_HOME):
        os.link(home / "a.py", home / str(number))
    with pytest.raises(LoomError, match="Open one project's folder"):
        listed(home)


@pytest.mark.parametrize(
    "path",
    [".env", "a/.ENV.local", ".envrc", "prod.env", "id_rsa", "a/tls.key", "a.PEM", ".ssh/config"],
)
def test_secrets_are_recognised(path):
    assert SecretsRule().matches(path)


@pytest.mark.parametrize(
    "path",
    [".env.example", "a/.env.local.sample", "id_rsa.pub", "env.py", "keys.py", "id_rsa_util.py"],
)
def test_look_alikes_are_no_secrets(path):
    assert not SecretsRule().matches(path)


def test_own_patterns_add_secrets_but_lift_none():
    rule = SecretsRule(("Vault/", "/top.txt", "*.token", "!.env"))
    assert all(map(rule.matches, ("a/vault/b/c.txt", "top.txt", "a/B.TOKEN", ".env")))
    assert not rule.matches("a/top.txt")
