"""A searched grid: its trials as the search sees them, its standing, and the tables of both."""
