import json
import re
from pathlib import Path

import pytest
from support.stored import FIXTURES

from agents.core.errors import StorageError
from agents.core.messages import AssistantMessage, Compaction, ToolResultMessage, UserMessage
from protoagent.services import conversations
from protoagent.services.history import open_conversation
from protoagent.services.transfer import export_conversation, import_conversation
from protoagent.storage.pi.importing import UNANSWERED
from protoagent.storage.pi.reading import SIZE_LIMIT

ROOT = Path("/projects/calc")
V1, V2, V3 = (FIXTURES / "pi" / f"v{version}.jsonl" for version in (1, 2, 3))
HEADER = '{"type": "session", "version": 3}\n'
SUMMARY = "Summary of the conversation so far:\n"


def parsed(text):
    return [json.loads(line) for line in text.split("\n") if line]


def exported(id):
    return parsed(export_conversation(ROOT, id))


def texts(id):
    return [message.text for message in open_conversation(ROOT, id).history()]


def said(role, content, **fields):
    return {"type": "message", "message": {"role": role, "content": content, **fields}}


@pytest.fixture
def load(tmp_path):
    """Import text or bytes, or entries that follow one another under the ids e1, e2 and so on."""

    def load(*content):
        data = content[0]
        if isinstance(data, dict):
            data = HEADER + "".join(
                json.dumps({"id": f"e{n + 1}", "parentId": f"e{n}" if n else None} | entry) + "\n"
                for n, entry in enumerate(content)
            )
        path = tmp_path / "session.jsonl"
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return import_conversation(ROOT, path)

    return load


@pytest.fixture
def ours():
    conversation = open_conversation(ROOT)
    conversation.note_model("openrouter/vendor/name")
    request, call = UserMessage.of("Fix add", evidence="pack"), AssistantMessage.calling("coder")
    result = ToolResultMessage.answering(call.calls[0], "```\nWritten.")
    summary = Compaction(summary="We met.", first_kept_id=request.id, tokens_before=70)
    answer = AssistantMessage.of("Fixed\u2028.")
    conversation.append([UserMessage.of("Hello"), request, call, result, summary, answer])
    return conversation


def test_an_export_is_a_chain_of_version_3_entries(ours):
    header, *entries = exported(ours.id)
    assert (header["type"], header["version"], header["cwd"]) == ("session", 3, str(ROOT))
    assert [entry["parentId"] for entry in entries] == [None, *(e["id"] for e in entries[:-1])]
    for entry in entries:
        assert re.fullmatch("[0-9a-f]{8}", entry["id"])
        assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", entry["timestamp"])
    model, hello, request, call, result, summary, _ = entries
    assert (model["provider"], model["modelId"]) == ("openrouter", "vendor/name")
    assert set(hello["message"]) == {"role", "content", "timestamp"}
    assert set(call["message"]["content"][0]) == {"type", "id", "name", "arguments"}
    assert call["message"]["usage"]["cost"]["total"] == 0
    assert result["message"]["toolCallId"] == call["message"]["content"][0]["id"]
    assert (summary["firstKeptEntryId"], summary["tokensBefore"]) == (request["id"], 70)


def test_our_own_export_imports_to_the_same_history_and_name(ours, load):
    def history(id):
        return [m.model_dump(exclude={"id", "timestamp", "usage"}) for m in id.history()]

    conversations.rename(ROOT, ours.id, "Sums")
    copy = load(export_conversation(ROOT, ours.id))
    assert history(open_conversation(ROOT, copy)) == history(ours)
    assert conversations.describe(ROOT, copy).title == "Sums"


def test_a_compaction_that_keeps_nothing_names_itself(ours, load):
    ours.append([Compaction(summary="All.", first_kept_id=None, tokens_before=1)])
    last = exported(ours.id)[-1]
    assert last["firstKeptEntryId"] == last["id"]
    assert texts(load(export_conversation(ROOT, ours.id))) == [SUMMARY + "All."]


@pytest.mark.parametrize("markdown", [False, True])
def test_an_export_has_no_key(ours, monkeypatch, markdown):
    monkeypatch.setenv("OPENAI_API_KEY", "canary-12345")
    ours.append([UserMessage.of("Use canary-12345")])
    assert "Use [redacted]" in export_conversation(ROOT, ours.id, markdown=markdown)


def test_markdown_keeps_results_and_open_fences_from_swallowing_the_rest(ours):
    ours.append([UserMessage.of("```py\nx")])
    text = export_conversation(ROOT, ours.id, markdown=True)
    assert text.startswith("# Hello\n\nModel: openrouter/vendor/name\n\n## User\n\nHello\n")
    assert "Result of coder:\n\n````\n```\nWritten.\n````" in text
    assert text.endswith("````\n```py\nx\n````\n")


def test_version_1_gets_ids_and_keeps_from_its_index():
    id = import_conversation(ROOT, V1)
    assert texts(id)[1:] == ["And the discount?", "In cart.py.", "Thanks"]
    lines = exported(id)
    assert lines[0]["version"] == 3
    assert lines[5]["firstKeptEntryId"] == lines[3]["id"]
    assert "firstKeptEntryIndex" not in lines[5]


def test_version_2_has_its_hook_messages_renamed():
    id = import_conversation(ROOT, V2)
    assert texts(id) == ["Where is the tax rate?", "Prices are in cents.", "In tax.py."]
    assert exported(id)[2]["message"]["role"] == "custom"
    assert conversations.describe(ROOT, id).turns == 1


def test_the_model_gets_the_current_branch_with_every_call_answered():
    id = import_conversation(ROOT, V3)
    first = ["What does the café charge?", "", "TEA = 250", UNANSWERED, "Tea costs 250."]
    assert texts(id) == [*first, "Halve it", "", UNANSWERED]
    assert open_conversation(ROOT, id).history()[1].calls[0].thoughtSignature == "c2ln"
    assert "(An image, image/png.)" in export_conversation(ROOT, id, markdown=True)


def test_unknown_entries_fields_and_branches_leave_as_they_came():
    id = import_conversation(ROOT, V3)
    header, *entries = parsed(V3.read_text())
    assert exported(id) == [header | {"id": id, "cwd": str(ROOT)}, *entries]


def test_new_turns_go_on_from_the_files_last_entry():
    conversation = open_conversation(ROOT, import_conversation(ROOT, V3))
    kept = conversation.history()[5].id
    conversation.append([Compaction(summary="s", first_kept_id=kept, tokens_before=1)])
    last = exported(conversation.id)[-1]
    assert (last["parentId"], last["firstKeptEntryId"]) == ("0000000c", "0000000a")


def test_a_fork_does_not_end_on_an_abandoned_branch():
    copy = conversations.fork(ROOT, import_conversation(ROOT, V3), 1)
    assert exported(copy)[-1]["parentId"] == "00000006"
    assert texts(copy)[-1] == "Tea costs 250."


def test_the_other_entries_that_pi_shows_a_model_are_remembered(load):
    id = load(
        said("user", "dropped"),
        said("user", "replaced \ud800"),
        {"type": "context_edit", "targetId": "e1", "replacement": None},
        {"type": "context_edit", "targetId": "e2", "replacement": {"content": "new \ud800"}},
        said("bashExecution", None, command="ls", output="a.py"),
        said("bashExecution", None, command="env", output="", excludeFromContext=True),
        {"type": "custom_message", "content": "injected"},
        {"type": "branch_summary", "summary": "tried X"},
        said("assistant", [], stopReason="aborted"),
        said("toolResult", "orphan", toolCallId="gone", toolName="read"),
        said("assistant", "later", stopReason="deferred", usage={"input": None}, timestamp=10**30),
    )
    branch = "Summary of an abandoned branch:\ntried X"
    assert texts(id) == ["new \\ud800", "The user ran: ls\na.py", "injected", branch, "later"]


def test_a_compaction_never_keeps_a_result_without_its_call(load):
    id = load(
        said("assistant", [{"type": "toolCall", "id": "c", "name": "ls", "arguments": {}}]),
        said("toolResult", "a.py", toolCallId="c", toolName="ls"),
        said("user", "next"),
        {"type": "compaction", "summary": "s", "firstKeptEntryId": "e2"},
    )
    assert texts(id) == [SUMMARY + "s", "next"]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\n" + text.replace("\n", "\n \n"),
        lambda text: text.rstrip(),
        lambda text: text.replace('"version":3', '"version":3.0'),
        lambda text: text + '{"type":"message","id":"0000',
    ],
)
def test_a_file_as_it_is_really_saved_reads_like_a_clean_one(load, save):
    assert exported(load(save(V3.read_text())))[1:] == parsed(V3.read_text())[1:]


def test_a_missing_or_circular_parent_cuts_off_no_history(load, caplog):
    id = load(said("user", "one") | {"parentId": "e2"}, said("user", "two") | {"parentId": "gone"})
    assert texts(id) == ["one", "two"]
    assert "line 3: no earlier entry is its parent" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "not a session file"),
        ('{"type": "message"}\n', "not a session file"),
        ('{"type": "session", "version": 4}\n', "version 4"),
        ('{"type": "session", "version": "3"}\n', "version '3'"),
        (HEADER + "{oops\n" + HEADER, "line 2: it is not one JSON object"),
        (HEADER + '{"type": "x", "n": NaN}\n', "NaN is not a number"),
        (HEADER + "[1]\n", 'line 2: it is not a JSON object with a "type"'),
        (HEADER + HEADER, "line 2: a second session"),
        (HEADER + '{"type": "x"}\n', 'line 2: the entry has no "id"'),
        (HEADER + '{"type": "x", "id": "a"}\n' * 2, "line 3: its id is already that of line 2"),
        (HEADER + '{"type": "x", "a": ' + "[" * 100 + "]" * 100 + "}\n", "nests deeper"),
        pytest.param(HEADER + "[" * 100_000 + "\n", "nests deeper", id="endless nesting"),
        (HEADER.encode() + b'{"type": "caf\xe9"}\n', "not UTF-8"),
        (V1.read_text().replace('Index":3', 'Index":"3"'), 'line 6: "firstKeptEntryIndex" is not'),
        ({"type": "message"}, 'line 2: it has no "message"'),
        (said("user", 5), "neither text nor a list"),
        (said("user", ["text"]), "not a block"),
        (said("toolResult", "x"), "line 2: toolCallId: Field required"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause_and_nothing_is_stored(load, content, message):
    with pytest.raises(StorageError, match=re.escape(message)):
        load(content)
    assert conversations.list_conversations(ROOT) == []


def test_a_file_that_is_too_large_or_missing_is_refused(tmp_path):
    with pytest.raises(StorageError, match="Cannot read"):
        import_conversation(ROOT, tmp_path / "big")
    with (tmp_path / "big").open("wb") as file:
        file.truncate(SIZE_LIMIT + 1)
    with pytest.raises(StorageError, match="over the limit of 256 MB"):
        import_conversation(ROOT, tmp_path / "big")
