"""The book's figures, in one style. Each function takes an Axes or returns a Figure."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
