"""What a model of a structure in a volume sees, and learns from it.

These modules reach SciPy's parts through `scipy`, which loads them on first use: every command
imports this package, and few need it.
"""
