import base64
import json

import pytest
from support.deck import FIXING, Project
from support.projects import write
from support.server import ModelServer
from support.sessions import opened, said

from agents.api import Status
from agents.core.errors import ConfigError
from context_loom import Loom, SecretsRule
from protoagent.services import images
from protoagent.services.images import named_images, with_images

PNG = b"\x89PNG\r\n\x1a\n and so on"
SENT = f"data:image/png;base64,{base64.b64encode(PNG).decode()}"
BLIND = {"/v1/models": {"data": [{"id": "model", "capabilities": {"vision": False}}]}}
SHOT = "Screen Shot 2026-01-02 at 9.41.07\u202fAM.PNG"


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path)
    write(project.root, {"ui/mock.png": PNG, "ui/old mock.png": PNG})
    write(tmp_path, {SHOT: PNG})
    return project


@pytest.mark.parametrize(
    "typed",
    [
        "@ui/mock.png",
        "@mock.png",
        '@"ui/old mock.png"',
        r"@ui/old\ mock.png",
        "{root}/ui/mock.png",
        "'{outside}'",
        '"{outside}"',
        "{escaped}",
        "{uri}",
        "\n{outside}",
    ],
)
def test_an_image_is_found_however_a_terminal_pastes_it(project, tmp_path, typed):
    shot = tmp_path / SHOT
    forms = {"outside": shot, "uri": shot.as_uri(), "escaped": str(shot).replace(" ", r"\ ")}
    text = f"/etc/hosts aside, see {typed.format(root=project.root, **forms)}."
    found = with_images(text, named_images(text, Loom(project.root)))
    assert found.text.replace("\n", "") == "/etc/hosts aside, see [image A]."
    assert [base64.b64decode(image.data) for image in found.images] == [PNG]


@pytest.mark.parametrize(
    "text",
    [
        "Delete ui/mock.png",
        "Copy `{root}/ui/mock.png`",
        "It says:\n```\nsaved {root}/ui/mock.png\n```",
        "Mail me@mock.png about @absent.png and {root}/ui/mock.png.bak",
    ],
)
def test_a_path_that_is_only_mentioned_sends_nothing(project, text):
    assert not named_images(text.format(root=project.root), Loom(project.root))


@pytest.mark.parametrize(
    ("name", "cause"),
    [("fake", "no PNG"), ("big", "Crop it"), ("scan", "secrets"), ("link", "outside")],
)
def test_an_image_that_may_not_go_is_refused_with_the_cause(project, monkeypatch, name, cause):
    monkeypatch.setattr(images, "MAX_BYTES", 100)
    write(project.root, {"fake.png": "KEY=1", "big.png": PNG * 9, "scan.png": PNG})
    (project.root / "link.png").symlink_to(project.root.parent / SHOT)
    loom, text = Loom(project.root, secrets=SecretsRule(("scan.*",))), f"See @{name}.png"
    with pytest.raises(ConfigError, match=cause):
        with_images(text, named_images(text, loom))


@pytest.mark.parametrize("profile", ["api", "medium"])
async def test_architect_and_coder_see_the_image_and_its_name_is_no_obligation(
    project, tmp_path, profile
):
    with ModelServer(*FIXING) as server:
        async with opened(project, server, approve="edits", profile=profile) as session:
            report = await session.tasks.run(f"Fix add in calc.py as in '{tmp_path / SHOT}'")
    assert report.status is Status.COMPLETED
    assert all(SENT in json.dumps(request) for request in server.requests[:2])
    assert "Image A is the file" in json.dumps(server.requests[0])


async def test_a_small_model_is_shown_the_image_of_a_question(project):
    with ModelServer(*["A form."] * 3) as server:
        async with opened(project, server, profile="small") as session:
            report = await session.tasks.run("What does @ui/mock.png show?")
    assert (report.answer, SENT in said(server)) == ("A form.", True)


async def test_the_user_and_a_model_without_vision_are_both_told(project):
    with ModelServer("I cannot see it.", routes=BLIND) as server:
        async with opened(project, server) as session:
            await session.tasks.run("What does @ui/mock.png show?")
    assert "takes no images, so it will not see ui/mock.png" in str(project.seen("notice"))
    assert ("You cannot see ui/mock.png" in said(server), SENT in said(server)) == (True, False)
