"""The RunContract: what a run has to show before it may be called complete."""

from agents.deck.contract.contract_gate import ContractGate
from agents.deck.contract.run_contract import RunContract

__all__ = ["ContractGate", "RunContract"]
