"""Write: ask for one step's code, and work the reply into the file."""
