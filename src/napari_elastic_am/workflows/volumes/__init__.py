"""Structures in volumes, modelled as solids."""
