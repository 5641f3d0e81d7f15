"""The public API and whole jobs, shared by widgets, commands and scripts."""
