"""Fairness-aware classifiers for scikit-learn, and the measures to judge them by.

Names load on first use, so that the debiasing methods can use the solvers here without paying for
scikit-learn. `__init__.pyi` lists them, for type checkers and for the loader alike.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
