import os

import pytest

from agents.workspace.sandbox import unavailable_reason

needs_sandbox = pytest.mark.skipif(
    bool(unavailable_reason()) and not os.environ.get("CI"), reason=str(unavailable_reason())
)
