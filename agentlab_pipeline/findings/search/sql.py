"""For queries of a grid's trials."""

# Follows a table with grid, cell_id and repeat, and leaves out the trials that a search chose after seeing scores.
ONLY_UNBIASED = "ANTI JOIN (FROM search_trials WHERE NOT unbiased) USING (grid, cell_id, repeat)"
