"""The Shape Space widget."""
