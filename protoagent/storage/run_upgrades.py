"""Reading a run that was stored in version 1 of its format."""

from typing import Any

Json = dict[str, Any]

# Version 1 told these things only by the opening words of a text.
_INTERRUPTED = "The run ended here,"
_STEERED = "Meanwhile the user said: "
_WRITTEN = "Receipt: "
_LEFT_OUT = "The user left out"


def upgrade_event(event: Json) -> Json:
    if "frame_id" not in event and event.get("type") == "tool_finished":
        result = event["result"]
        result["interrupted"] = result["content"][0]["text"].startswith(_INTERRUPTED)
    return event


def upgrade_checkpoint(state: Json) -> Json:
    """Turn the stack of frames into a tree, and the notes and remarks into fields."""
    context, notes = state["context"], state.pop("notes")
    metadata = context.pop("metadata")
    context |= {"title": metadata.get("title", ""), "recent_files": metadata.get("recent", [])}
    state["profile"] = metadata.get("profile", "")
    state["in_flight"] = [state["in_flight"]] if state["in_flight"] else []
    state["parts"] = {
        "gate": notes.get("gate", {}),
        "choices": metadata.get("choices", {}),
        "call_failures": {"stepped_down": notes.get("stepped_down", [])},
    }
    for depth, frame in enumerate(state["frames"]):
        frame_notes = frame.pop("notes")
        frame |= {
            "id": frame["task"]["id"],
            "depth": depth,
            "files": frame_notes.get("files", []),
            "proposed": frame_notes.get("proposed", False),
            "result": _result(frame.pop("remarks"), state),
        }
        if depth:
            parent = state["frames"][depth - 1]
            frame |= {"parent_id": parent["id"], "parent_call_id": _first_open_call(parent)}
    return state


def _result(remarks: list[str], state: Json) -> Json:
    def remarked(opening: str) -> list[str]:
        return [text.removeprefix(opening) for text in remarks if text.startswith(opening)]

    receipt, refused = state["receipt"], state["parts"]["gate"].get("refused", [])
    return {
        "steering": remarked(_STEERED),
        "written": receipt["files"] if remarked(_WRITTEN) else [],
        "checks": receipt["checks"] if remarked(_WRITTEN) else [],
        "left_out": sorted({path for path, _ in refused}) if remarked(_LEFT_OUT) else [],
    }


def _first_open_call(frame: Json) -> str:
    messages = frame["messages"]
    reply = max(i for i, message in enumerate(messages) if message["role"] == "assistant")
    calls: list[str] = [b["id"] for b in messages[reply]["content"] if b["type"] == "toolCall"]
    return calls[len(messages) - reply - 1]
