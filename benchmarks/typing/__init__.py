"""How well mentions get their fine labels. Run `python -m benchmarks.typing --help`."""
