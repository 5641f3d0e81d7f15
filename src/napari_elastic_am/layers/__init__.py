"""How annotations and fitted meshes appear as napari layers."""
