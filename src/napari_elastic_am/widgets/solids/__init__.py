"""What the widgets do with whole volumes."""
