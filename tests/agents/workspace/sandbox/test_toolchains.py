import json
import os
import venv

from support.sandbox import needs_sandbox

pytestmark = needs_sandbox


async def test_a_virtual_environment_elsewhere_works_with_its_editable_installs(place, monkeypatch):
    venv.create(place.home / "envs/app", symlinks=True)
    [packages] = place.home.glob("envs/app/lib/*/site-packages")
    library = place.home / "code/library"
    origin = json.dumps({"url": library.as_uri(), "dir_info": {"editable": True}})
    place.write(
        {f"{packages}/a.pth": str(library), f"{packages}/a.dist-info/direct_url.json": origin}
    )
    place.write({"~/code/library/pyproject.toml": "", "~/code/library/lib.py": "print('public')"})
    place.write(dict.fromkeys(["~/code/library/.env", "~/code/library/.git/a"], "canary"))
    place.write({"~/envs/app/notes.txt": "canary"})
    monkeypatch.setenv("PATH", f"{place.home}/envs/app/bin:{os.defpath}")
    output = await place.output(f"python -c 'import lib'; grep -rs canary {place.home}")
    assert output == "public\n"


async def test_a_program_brings_its_installation_but_not_the_folders_around_it(place, monkeypatch):
    tool = f"#!/bin/sh\ncat {place.home}/opt/node/lib/node_modules/a"
    place.write({"~/opt/node/bin/tool": tool, "~/Downloads/go": "#!/bin/sh\necho went"}, mode=0o755)
    place.write({"~/opt/node/lib/node_modules/a": "public\n", "~/.local/bin/.keep": ""})
    private = ["~/.local/share/mail", "~/Downloads/tax.txt", "~/opt/a", "~/.local/bin/.env"]
    place.write({**dict.fromkeys(private, "canary"), "~/.cargo/config.toml": "token = 'canary'"})
    (place.home / ".local/bin/tool").symlink_to(place.home / "opt/node/bin/tool")
    folders = [place.home / ".local/bin", place.home / "Downloads", place.home, os.defpath]
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, folders)))
    assert await place.output(f"tool; go; grep -rs canary {place.home}") == "public\nwent\n"


async def test_a_project_cannot_pass_off_the_users_folders_as_toolchains(place):
    place.write({"~/notes/diary": "canary", "~/notes/bin/python": "canary"})
    place.write({"env/pyvenv.cfg": f"home = {place.home}/notes/bin", "env/bin/a": ""})
    place.write({"env/lib/python3.11/site-packages/a.pth": f"{place.home}/notes"})
    (place.root / "env/bin/python").symlink_to(place.home / "notes/bin/python")
    for link in ("node_modules", ".venv", "env/include", "env/libexec"):
        (place.root / link).symlink_to(place.home / "notes")
    assert "canary" not in await place.output(
        f"grep -Rs canary {place.home} {place.home}/notes/bin"
    )


async def test_a_go_project_has_a_build_cache_of_its_own_that_lasts(place, monkeypatch):
    monkeypatch.delenv("XDG_CACHE_HOME")
    place.write({"go.mod": "", "~/.cache/go-build/a": "mine"})
    await place.run("echo built > $GOCACHE/a")
    place.open()
    assert await place.output("cat $GOCACHE/a") == "built\n"
    assert (place.home / ".cache/go-build/a").read_text() == "mine"
