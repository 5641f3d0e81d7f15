"""The Modes widget."""
