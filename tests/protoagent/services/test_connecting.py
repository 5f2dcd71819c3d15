"""What a run does, and what it is charged for, while its model is got ready."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from agents.core.events import Progress
from agents.testing import ScriptedProvider
from protoagent.services import connections
from protoagent.services.options import Options
from protoagent.services.preloading import MODULES, preload
from protoagent.settings.config import Config


@pytest.fixture
def models(monkeypatch, tmp_path):
    """Connections to a model that passes through these phases, each a tenth of a second."""

    def passing_through(*phases):
        @asynccontextmanager
        async def connect(*_, emit, **options):
            for phase in phases:
                emit(Progress(phase=phase))
                await asyncio.sleep(0.1)
            yield ScriptedProvider.always("Done.")

        monkeypatch.setattr(connections, "with_fallbacks", connect)
        return connections.ModelConnections(Options(tmp_path, "embedded/a/b"), Config(), [].append)

    return passing_through


async def test_a_download_is_not_charged_to_the_time_budget_but_loading_is(models):
    spent = await models(*["downloading"] * 12).connect_within(1, [], print)
    assert spent < 1
    with pytest.raises(TimeoutError):
        await models(*["loading"] * 12).connect_within(0.2, [], print)


@pytest.mark.parametrize(("phases", "times"), [((), 0), (("downloading", "loading", "loading"), 1)])
async def test_other_work_starts_once_if_the_model_has_to_load(models, phases, times):
    started = []
    await models(*phases).connect_within(60, [], lambda: started.append(True))
    assert len(started) == times


async def test_everything_that_is_preloaded_exists():
    assert len(await preload()) == len(MODULES)
