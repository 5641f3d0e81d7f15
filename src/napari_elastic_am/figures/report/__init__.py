"""The review report: one HTML file that asks nothing of the network."""
