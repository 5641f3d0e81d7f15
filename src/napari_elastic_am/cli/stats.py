"""Analyse shapes."""


def stats() -> None:
    """Analyse shapes."""
