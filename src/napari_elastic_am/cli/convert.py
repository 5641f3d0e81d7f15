"""Convert landmark files."""


def convert() -> None:
    """Convert landmark files."""
