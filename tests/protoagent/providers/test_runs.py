"""What a provider's refusal, cost and limits mean for a whole run."""

import json

from support.command import on, protoagent
from support.deck import CALC, Project
from support.server import ModelServer, Raw
from support.wire import DONE, chunk

ASK = ("--expect", "answer")


def filtered(body):
    refused = Raw([chunk(content="Half"), chunk("content_filter"), DONE])
    return refused if "forbidden" in json.dumps(body) else "It subtracts."


def test_a_refused_turn_ends_the_run_and_stays_out_of_later_ones(tmp_path):
    project = Project(tmp_path)
    with ModelServer(*[filtered] * 3) as server:
        runs = [
            protoagent("run", *words, *ASK, *on(server), cwd=project.root)
            for words in (
                ["What is add?"],
                ["Say the forbidden", "--continue"],
                ["So?", "--continue"],
            )
        ]
    assert [done.returncode for done in runs] == [0, 1, 0]
    assert "refused the request: content_filter" in runs[1].stdout + runs[1].stderr
    assert "What is add?" in json.dumps(server.requests[2])
    assert project.read() == CALC


def test_the_reported_cost_and_the_models_own_output_limit_are_used(tmp_path):
    entry = {"id": "model", "context_length": 400_000, "max_completion_tokens": 40_000}
    entry["pricing"] = {"prompt": "1", "completion": "1"}
    usage = {"usage": {"prompt_tokens": 900, "completion_tokens": 5, "cost": 0.125}}
    reply = Raw([chunk("stop", content="It subtracts.") | usage, DONE])
    with ModelServer(reply, routes={"/v1/models": {"data": [entry]}}) as server:
        done = protoagent("run", "Add?", "--json", *ASK, *on(server), cwd=Project(tmp_path).root)
    receipt = json.loads(done.stdout.splitlines()[-1])["receipt"]
    assert receipt["agents"]["architect"]["cost"] == 0.125
    assert server.requests[0]["max_tokens"] == 40_000
