"""The Textual interface: it renders events and sends decisions."""
