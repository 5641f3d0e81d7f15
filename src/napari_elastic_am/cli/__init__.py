"""The `elastic-am` command."""
