"""Simulated participants, who take a study over HTTP as the page does."""
