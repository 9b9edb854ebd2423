"""How a project's dependencies are installed and its tests run: a folder for each language."""
