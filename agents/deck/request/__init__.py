"""The one reading of a request, which the contract and the drivers share."""

from agents.deck.request.parts import ContractState, Mention, Part, PlannedStep, Reading, Site
from agents.deck.request.reading import read_request

__all__ = ["ContractState", "Mention", "Part", "PlannedStep", "Reading", "Site", "read_request"]
