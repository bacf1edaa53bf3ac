"""Fitting, and the uncertainty of what was fitted."""
