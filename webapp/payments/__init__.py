"""Paying workers: who is owed, the lists for the recruiter, and pasted codes."""
