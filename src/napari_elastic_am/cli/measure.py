"""Measure results."""


def measure() -> None:
    """Measure results."""
