"""Shape statistics on arrays: alignment, permutation tests, classifiers and maps."""
