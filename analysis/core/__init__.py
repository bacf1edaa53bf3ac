"""The data model that every part of the analysis shares."""
