"""The web console. It shows and calls what chat and the terminal do, and has no rule of its own."""
