"""Drivers for small models: the runtime picks the span, and the model writes plain code."""

from agents.deck.guided.drivers import driver_for

__all__ = ["driver_for"]
