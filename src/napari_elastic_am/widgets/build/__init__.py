"""The Build widget."""
