"""The two ways in which a job ends early."""


class InputError(ValueError):
    """Input that cannot be used. The message is for the user: it names the input and the cause."""


class Cancelled(Exception):
    """Raise this from a progress callback to stop the job."""
