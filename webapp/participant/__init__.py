"""What participants reach: the page, and the interface that it and the bots call."""
