"""What each step of the workflow does, in a module named for the step, with its prompt beside it."""
