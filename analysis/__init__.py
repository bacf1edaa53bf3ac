"""Measure how far a display swayed pairwise choices, remove that, and test what is left.

Names load on first use, so that `--help` and the web server do not pay for pandas. `__init__.pyi`
lists them, for type checkers and for the loader alike.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
