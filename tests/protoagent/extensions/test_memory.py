import pytest
from support.own_files import tool_results

from agents.core.errors import ConfigError
from agents.testing import ScriptedApprover, call
from protoagent.extensions.memory import Memory
from protoagent.services.memory import add_fact, forget_fact, list_facts


def test_a_fact_is_one_markdown_file_outside_the_project(own, tmp_path):
    fact = add_fact(own.root, " ../Deploys go through staging. ")
    add_fact(own.root, "../Deploys go through staging.")
    everywhere = add_fact(own.root, "Use British spelling.", everywhere=True)
    assert fact.path.read_text() == "../Deploys go through staging.\n"
    assert fact.path.is_relative_to(own.home)
    assert list_facts(own.root) == [fact, everywhere]
    assert list_facts(tmp_path) == [everywhere]


def test_only_facts_about_the_request_are_recalled_best_first(own):
    for text in ("The tests need Docker.", "The invoice tests use cents.", "The logo is blue."):
        add_fact(own.root, text)
    own.user("memory/by-hand.md", "\ufeffInvoices are in euros.\r\n")
    own.user("memory/binary.md", b"\xff\x00")
    recalled = Memory(own.root).recall("Fix the invoice tests").splitlines()
    assert recalled[1] == "- The invoice tests use cents."
    assert sorted(recalled[2:]) == ["- Invoices are in euros.", "- The tests need Docker."]
    assert Memory(own.root).recall("What is the parser?") == ""


def test_recall_is_bounded(own):
    for number in range(9):
        add_fact(own.root, f"parser {number} " + "x " * 400)
    assert 800 < len(Memory(own.root).recall("parser")) < 1_600


def test_forgetting_takes_one_fact_or_none(own):
    with pytest.raises(ConfigError, match="There are none"):
        forget_fact(own.root, "use")
    tabs, spaces = add_fact(own.root, "Use tabs"), add_fact(own.root, "Use spaces")
    for name, message in (("use", "fits several"), ("", "No fact"), ("../x", "No fact")):
        with pytest.raises(ConfigError, match=message):
            forget_fact(own.root, name)
    assert forget_fact(own.root, "use-t") == tabs
    assert list_facts(own.root) == [spaces]


@pytest.mark.parametrize("text", [" ", "x" * 1_001], ids=["blank", "long"])
def test_a_fact_has_a_stated_size(own, text):
    with pytest.raises(ConfigError, match="1 to 1,000 characters"):
        add_fact(own.root, text)


async def test_the_model_saves_only_what_the_user_approves(own):
    approver = ScriptedApprover(False, True)
    calls = [call("remember", fact=fact, all_projects=True) for fact in ("No.", "Yes.", " ")]
    results = await tool_results(await own.extensions(), *calls, approver=approver)
    assert [result.is_error for result in results] == [True, False, True]
    assert [(fact.text, fact.scope) for fact in list_facts(own.root)] == [("Yes.", "global")]
    action = approver.actions[1]
    assert (action.capability, action.artifact.content) == ("memory.write", "Yes.")
    assert action.title == "Remember for all projects"
