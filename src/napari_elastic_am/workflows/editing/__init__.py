"""Making templates, and annotating with a model that learns as it goes."""
