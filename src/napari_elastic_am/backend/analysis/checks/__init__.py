"""Finding the wrong annotations of a set, and saying what is wrong with them."""
