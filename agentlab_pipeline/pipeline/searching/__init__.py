"""Runs a search: its next trials, as ordinary cells."""
