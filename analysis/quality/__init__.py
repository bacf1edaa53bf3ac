"""Who is left out, and how each judge answered."""
