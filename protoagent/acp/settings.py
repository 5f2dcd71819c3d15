"""What the editor's menus choose: the approval mode, the model and the effort."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from acp import schema

from agents.core.actions import ApprovalMode
from agents.core.errors import ConfigError, ProtoAgentError
from protoagent.services.model_selection import ModelPrompts, ModelSelector
from protoagent.services.models import Offer
from protoagent.services.session import Session
from protoagent.settings.schema import EFFORTS

MODES = {
    "ask": ("Ask", "Ask before each change and command"),
    "edits": ("Accept edits", "Write changes without asking, and ask before commands"),
    "all": ("Accept all", "Ask only where there is a warning"),
    "none": ("Propose only", "Show the diff, and write nothing"),
}
NO_MODEL = "none"


class SessionSettings:
    def __init__(self, session: Session, prompts: ModelPrompts) -> None:
        self._session, self._prompts = session, prompts
        self._selector = ModelSelector(session.config, session.options, session.models)
        self.offers: list[Offer] = []

    async def find_models(self) -> None:
        """No vendor is contacted but the one in use."""
        found, spec = (await self._selector.survey()).offers, self._session.models.spec or ""
        for vendor in [each for each in found if each.is_vendor and spec.startswith(each.spec)]:
            with suppress(ProtoAgentError):
                found += [] if vendor.needs_key else await self._selector.models_of(vendor.provider)
        self.offers = [offer for offer in found if not offer.is_vendor]

    @property
    def modes(self) -> schema.SessionModeState:
        return schema.SessionModeState(
            current_mode_id=self._session.tasks.policy.mode.value,
            available_modes=[
                schema.SessionMode(id=id, name=name, description=text)
                for id, (name, text) in MODES.items()
            ],
        )

    @property
    def menus(self) -> list[Any]:
        config, tasks, spec = self._session.config, self._session.tasks, self._session.models.spec
        named = filter(None, [spec, config.model, *config.models.values(), *config.fallback])
        models = {} if spec else {NO_MODEL: ("Choose a model", "")}
        models |= {each: (each, "") for each in named}
        models |= {offer.spec: (offer.spec, offer.summary) for offer in self.offers}
        efforts = {each: (each.capitalize(), "") for each in EFFORTS}
        return [
            _menu("mode", "mode", tasks.policy.mode.value, MODES),
            _menu("model", "model", spec or NO_MODEL, models),
            _menu("effort", "thought_level", tasks.effort, efforts),
        ]

    async def choose(self, menu: str, value: str) -> None:
        tasks = self._session.tasks
        if menu == "mode" and value in MODES:
            tasks.policy.mode = ApprovalMode(value)
        elif menu == "effort" and value in EFFORTS:
            tasks.effort = value
        elif menu != "model":
            raise ConfigError(f"{menu[:40]} cannot be set to {value[:40]}.")
        elif value != (self._session.models.spec or NO_MODEL):
            listed = next((offer for offer in self.offers if offer.spec == value), None)
            offer = listed or await self._selector.offer_for(value)
            await self._selector.select_model(offer, self._prompts)


def _menu(
    id: str, category: str, current: str, choices: Mapping[str, tuple[str, str]]
) -> schema.SessionConfigOptionSelect:
    options = [
        schema.SessionConfigSelectOption(value=value, name=name, description=text or None)
        for value, (name, text) in choices.items()
    ]
    return schema.SessionConfigOptionSelect(
        id=id, name=id.capitalize(), category=category, current_value=current, options=options
    )
