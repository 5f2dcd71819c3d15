"""From a failing test or a pasted traceback to the functions that are most likely at fault."""

from agents.workspace.suspects.diagnosis import Diagnosis, diagnose
from agents.workspace.suspects.ranking import Suspect

__all__ = ["Diagnosis", "Suspect", "diagnose"]
