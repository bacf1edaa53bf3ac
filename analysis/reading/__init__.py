"""Reading tables and comparison files as people and other tools save them."""
