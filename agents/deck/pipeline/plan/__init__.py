"""Plan: from the parts of a request to steps."""
