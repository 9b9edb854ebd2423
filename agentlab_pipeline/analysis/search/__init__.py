"""Finds the configuration to adopt without running the whole grid. It keeps no state: trials in, decisions out.

`records.py` has what goes in and comes out. The entry points are `rounds.next_round`, `standing.standing_of` and
`survey.unbiased`.
"""
