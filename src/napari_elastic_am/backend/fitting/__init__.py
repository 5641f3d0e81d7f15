"""Objectives, optimisers and placement."""
