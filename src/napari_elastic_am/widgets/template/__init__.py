"""The Template widget."""
