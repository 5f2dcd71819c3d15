"""Drivers for small models: the runtime picks the span, and the model writes plain code."""
