"""Results on their way to a terminal, a page or a file."""
