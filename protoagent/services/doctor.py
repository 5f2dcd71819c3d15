"""Check the set-up, and say how to mend what is wrong. No model is started or downloaded."""

import asyncio
import shutil
import tempfile
from pathlib import Path
from typing import Literal

from agents.core.errors import ProtoAgentError, ProviderError
from agents.frozen import frozen
from agents.workspace.sandbox.project import ProjectSandbox
from context_loom.git import GitError, repository_root, run_git
from context_loom.secrets import SecretsRule
from protoagent.extensions.loading import load_extensions
from protoagent.extras import EXTRAS, missing_extra
from protoagent.providers import discovery, embedded
from protoagent.providers.endpoints import find_endpoints, split_spec
from protoagent.providers.failures import RequestRejected, Unreachable
from protoagent.providers.presets import EMBEDDED
from protoagent.services.models import configured_specs
from protoagent.settings.config import FILE_NAME, Config, load_config
from protoagent.settings.home import state_dir
from protoagent.settings.keys import redactor
from protoagent.storage.stores import conversation_store, timeline_store

_LOW_DISK_BYTES = 200_000_000


@frozen
class DoctorFinding:
    """A problem stops runs from working. A warning only takes something away from them."""

    topic: str
    level: Literal["ok", "warning", "problem"]
    text: str


async def diagnose(
    root: Path, model: str | None = None, base_url: str | None = None
) -> list[DoctorFinding]:
    """`model` is checked in place of those that are configured."""
    findings = [_state_folder()]
    if findings[0].level != "problem":
        try:
            config = load_config(root)
            redactor(config)  # Reads keys.toml, which every run does.
            findings += await _settings(root, config)
            findings += await _models(config, model, base_url)
        except ProtoAgentError as error:
            findings.append(DoctorFinding("config", "problem", str(error)))
    return [*findings, *await asyncio.to_thread(_tools, root), await _rehearsal(root)]


def _state_folder() -> DoctorFinding:
    try:
        folder = state_dir()
        with tempfile.TemporaryFile(dir=folder):
            free = shutil.disk_usage(folder).free
        conversation_store().check()
        timeline_store().check()
    except ProtoAgentError as error:
        return DoctorFinding("state", "problem", str(error))
    except OSError as error:
        remedy = "Set PROTOAGENT_HOME to a folder that you can write to."
        return DoctorFinding(
            "state", "problem", f"Cannot write in {folder}: {error.strerror}. {remedy}"
        )
    if free < _LOW_DISK_BYTES:
        return DoctorFinding(
            "state", "warning", f"{folder} has {free / 1e6:.0f} MB left. Free some."
        )
    return DoctorFinding("state", "ok", str(folder))


async def _settings(root: Path, config: Config) -> list[DoctorFinding]:
    path, trust = state_dir() / FILE_NAME, config.trust
    findings = [
        DoctorFinding("config", "ok", str(path) if path.exists() else f"Defaults; no {path}.")
    ]
    async with load_extensions(root, config) as additions:
        for warning in (*config.warnings, *additions.warnings):
            topic = "trust" if warning in trust.warnings else "config"
            findings.append(DoctorFinding(topic, "warning", warning))
    if not trust.warnings:
        state = "is trusted" if trust.granted else "has no settings of its own"
        findings.append(DoctorFinding("trust", "ok", f"This project {state}."))
    return findings


async def _models(config: Config, model: str | None, base_url: str | None) -> list[DoctorFinding]:
    specs = [model] if model else configured_specs(config)
    main = model or config.model
    checks = (_model(spec, config, base_url if spec == main else None) for spec in specs)
    findings = list(await asyncio.gather(*checks))
    if not main:
        remedy = "`protoagent models` lists them; pass --model, or set model in config.toml."
        findings.append(DoctorFinding("model", "warning", f"None is chosen. {remedy}"))
    return findings


async def _model(spec: str, config: Config, base_url: str | None) -> DoctorFinding:
    try:
        provider, name = split_spec(spec)
        if provider != EMBEDDED:
            return await _served_model(provider, name, config, base_url)
    except ProtoAgentError as error:
        return DoctorFinding("model", "problem", f"{spec}: {error}")
    if advice := missing_extra(EMBEDDED):
        return DoctorFinding("model", "problem", f"{spec}: {advice}")
    if embedded.is_downloaded(name):
        return DoctorFinding("model", "ok", f"{spec} is on this machine.")
    return DoctorFinding(
        "model", "warning", f"{spec} is not here. Run `protoagent models pull {spec}`."
    )


async def _served_model(
    provider: str, name: str, config: Config, base_url: str | None
) -> DoctorFinding:
    spec = f"{provider}/{name}"
    try:
        endpoint, listed = await discovery.list_models(find_endpoints(provider, config, base_url))
    except ProviderError as error:
        refused_key = isinstance(error, RequestRejected) and error.status in (401, 403)
        if refused_key or isinstance(error, Unreachable):
            raise
        text = f"{spec}: the server is there, but lists no models, so its window is assumed."
        return DoctorFinding("model", "warning", f"{text} Pass --window to set it. {error}")
    any_name = len(listed) == 1 and listed[0].engine == "llamacpp"
    facts = next((f for f in listed if any_name or f.name in (name, f"{name}:latest")), None)
    if facts is None:
        pull = f"Run `protoagent models pull {spec}`."
        remedy = pull if endpoint.api == "ollama" else "`protoagent models` shows what it has."
        return DoctorFinding(
            "model", "warning", f"{endpoint.address} does not list {name}. {remedy}"
        )
    place = "local" if facts.info(endpoint).local else "remote"
    return DoctorFinding("model", "ok", f"{spec} answers at {endpoint.address} ({place}).")


def _tools(root: Path) -> list[DoctorFinding]:
    return [_git(root), *map(_extra, EXTRAS)]


async def _rehearsal(root: Path) -> DoctorFinding:
    if reason := await ProjectSandbox(root, {}, SecretsRule()).unavailable_reason():
        text = f"Unavailable, so checks run after a change is written. {reason}"
        return DoctorFinding("rehearsal", "warning", text)
    return DoctorFinding("rehearsal", "ok", "Checks can run on a change before you approve it.")


def _git(root: Path) -> DoctorFinding:
    try:
        version = run_git(root, "version").strip()
        if repository_root(root) is None:
            text = f"{root} is in no repository. Run `git init` to get history and commits."
            return DoctorFinding("git", "warning", text)
        run_git(root, "rev-parse", "--git-dir")
    except GitError as error:
        return DoctorFinding(
            "git", "warning", f"{error} Without git there are no history and commits."
        )
    return DoctorFinding("git", "ok", version)


def _extra(name: str) -> DoctorFinding:
    if advice := missing_extra(name):
        return DoctorFinding("extras", "warning", advice)
    return DoctorFinding("extras", "ok", f"`{name}` is installed.")
