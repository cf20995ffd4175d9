"""Typed mentions from Wikipedia's lead passages. Run `python -m recipes.wiki --help`."""
