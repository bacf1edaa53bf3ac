"""The rules for taking part, which know nothing of HTTP."""
