"""The name table, and its balance. Run `python -m recipes.names --help`."""
