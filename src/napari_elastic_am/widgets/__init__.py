"""Dock widgets: thin ways into the workflows."""
