"""From a study file to the questions that one participant sees."""
