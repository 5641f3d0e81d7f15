"""Templates, alignment, meshes, warps and correspondence."""
