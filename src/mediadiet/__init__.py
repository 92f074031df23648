"""Measure selective exposure: audience camps, diet diversity and the content that widens it."""

import lazy_loader

# `__init__.pyi` lists the public names. Each loads on first use, so importing the package is instant.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
