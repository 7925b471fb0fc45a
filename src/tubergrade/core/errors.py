"""The error that users are meant to read."""


class TubergradeError(Exception):
    """Something that the user can fix. The message names the cause and the fix; the command line shows no traceback."""
