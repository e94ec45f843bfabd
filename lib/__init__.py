"""Bayesian ranking and classification from test scores: the library of *Ranks Worth Reporting*."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
