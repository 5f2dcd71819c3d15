import asyncio
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from agents.workspace.sandbox.project import ProjectSandbox
from context_loom.secrets import SecretsRule

# In a thread, since this module may be imported while an event loop runs.
with ThreadPoolExecutor() as _pool:
    _asking = ProjectSandbox(Path(), {}, SecretsRule()).unavailable_reason()
    _reason = _pool.submit(asyncio.run, _asking).result()

needs_sandbox = pytest.mark.skipif(bool(_reason) and not os.environ.get("CI"), reason=str(_reason))
