"""What both faces do. All wiring is here."""
