"""Learn a structure from a few annotated images, and segment the rest as unfoldable meshes."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
