"""A fair prompt for a fix: all that its tests demand, and nothing of how it is done."""
