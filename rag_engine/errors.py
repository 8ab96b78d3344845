"""The one kind of error that is shown to people."""


class VouchError(Exception):
    """A failure whose message names the cause and the cure, and is fit to show as it is."""
