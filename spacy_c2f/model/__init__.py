"""The shipped models, the scorers that a fit makes, and the runtimes."""
