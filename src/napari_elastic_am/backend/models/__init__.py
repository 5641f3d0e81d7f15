"""Shape, texture and elastic models, and image features."""
