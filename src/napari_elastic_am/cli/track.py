"""Carry outlines through a stack."""


def track() -> None:
    """Carry outlines through a stack."""
