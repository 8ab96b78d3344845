"""What each step of the workflow does."""
