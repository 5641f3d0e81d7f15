"""Cross-validation: how well a model does on annotated images that it has not seen."""
