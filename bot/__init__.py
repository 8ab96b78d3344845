"""What people touch: the terminal, chat platforms and HTTP."""
