"""Responses and their checks, file readers, shipped data sets, and simulated responses."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submodules=["datasets"])
