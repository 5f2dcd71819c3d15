import os
from pathlib import Path

import pytest

from agents.workspace.commands import Ending
from agents.workspace.sandbox.bubblewrap import Bubblewrap
from agents.workspace.sandbox.confinement import Confined, Layout
from agents.workspace.sandbox.seatbelt import Seatbelt


class NoConfinement:
    system = ()

    def confine(self, layout):
        return Confined([], layout.root, {})


async def test_a_sandbox_that_does_not_confine_is_never_used(place):
    place.open(confinement=NoConfinement())
    reason = await place.sandbox.unavailable_reason()
    for breach in ("private file", "write outside", "Unix socket", "the network"):
        assert breach in reason
    assert (await place.run("touch ran")).finished.ending is Ending.NOT_STARTED
    assert not (place.root / "ran").exists()


@pytest.mark.skipif(not Path("/proc/net/unix").exists(), reason="bubblewrap is for Linux")
@pytest.mark.parametrize(
    ("complaint", "remedy"),
    [
        ("setting up uid map: Permission denied", "apparmor_parser"),
        ("loopback: Failed RTM_NEWADDR: Operation not permitted", "apparmor_parser"),
        ("No permissions to create new namespace", "user.max_user_namespaces"),
        ("Unknown option --a", "0.6 or newer"),
    ],
)
async def test_a_system_that_forbids_the_sandbox_gets_its_remedy(place, complaint, remedy):
    place.write({"~/bwrap": f"#!/bin/sh\necho 'bwrap: {complaint}'; exit 1"}, mode=0o755)
    place.open(confinement=Bubblewrap(str(place.home / "bwrap")))
    reason = await place.sandbox.unavailable_reason()
    assert complaint in reason
    assert remedy in reason


async def test_a_missing_bubblewrap_is_named(place, monkeypatch):
    monkeypatch.setenv("PATH", os.devnull)
    place.open(confinement=Bubblewrap())
    assert "apt install bubblewrap" in await place.sandbox.unavailable_reason()


def test_seatbelt_gets_paths_as_parameters_and_shared_folders_as_links(tmp_path):
    home, copy, scratch = tmp_path / "home", tmp_path / "copy", tmp_path / "scratch"
    root = home / 'a")) (allow default'
    for folder in (copy / "node_modules", scratch):
        folder.mkdir(parents=True)
    readable = [root / "node_modules", home / ".cargo/bin"]
    confined = Seatbelt().confine(Layout(root, copy, home, scratch, readable))
    profile = confined.prefix[2]
    assert "(deny default)" in profile
    assert "allow default" not in profile
    assert confined.root == copy
    assert (copy / "node_modules").readlink() == readable[0]
    assert Path(confined.environment["HOME"], ".cargo/bin").readlink() == readable[1]
