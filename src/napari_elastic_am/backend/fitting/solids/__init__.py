"""Training and fitting on tetrahedra."""
