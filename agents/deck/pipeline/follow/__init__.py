"""Follow through: the steps that a change makes necessary."""
