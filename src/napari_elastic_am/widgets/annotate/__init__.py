"""The Annotate widget, and what it shares with the Template widget."""
