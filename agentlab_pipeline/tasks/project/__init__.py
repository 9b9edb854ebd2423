"""Reads a project's files: which tests they declare, what they import, and which are tests and which the product."""
