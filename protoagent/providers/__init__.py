"""One module per wire protocol, discovery and the embedded engine."""

import sys

# httpx imports its own command line, and with it click and pygments, unless that import fails.
sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
