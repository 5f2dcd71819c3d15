"""A session on a scripted server, and someone to answer its questions."""

import json

from agents.testing import ScriptedApprover
from protoagent.services.options import Options
from protoagent.services.session import Session


class Person(ScriptedApprover):
    async def answer(self, question):
        return ""

    async def confirm(self, question):
        return False


def opened(project, server, user=None, listener=None, **options):
    options = {"profile": "api"} | options
    chosen = Options(project.root, "compatible/model", server.url, **options)
    return Session(chosen, listener or project.events.append, user)


def said(server):
    return json.dumps(server.requests[-1]["messages"])


def results(project):
    return [event.result for event in project.seen("tool_finished")]
