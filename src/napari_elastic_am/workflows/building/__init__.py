"""Building models from point sets and image lists, and exploring their modes."""
