from contextlib import closing

import pytest
from acp import schema

from agents.core.errors import ConfigError
from context_loom import Loom, SecretsRule
from protoagent.acp.prompts import read_prompt


@pytest.fixture
def loom(tmp_path):
    with closing(Loom(tmp_path, secrets=SecretsRule(("scans/",)))) as opened:
        yield opened


def test_an_attached_image_that_the_secrets_patterns_close_is_refused(loom):
    uri = (loom.root / "scans/passport.png").as_uri()
    with pytest.raises(ConfigError, match="secret"):
        read_prompt([schema.ImageContentBlock(data="AAAA", mime_type="image/png", uri=uri)], loom)


def test_the_text_of_a_link_to_a_secret_file_is_not_pasted(loom):
    (loom.root / ".env").write_text("A=saved\n")
    (link := loom.root / "local.txt").symlink_to(".env")
    attached = {"uri": link.as_uri(), "text": "A=unsaved\n"}
    assert (
        read_prompt([schema.EmbeddedResourceContentBlock(resource=attached)], loom)[0]
        == "@local.txt"
    )
