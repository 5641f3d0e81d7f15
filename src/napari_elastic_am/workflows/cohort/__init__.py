"""A study's folder in a viewer: its subjects, their masks and outlines, and their results."""
