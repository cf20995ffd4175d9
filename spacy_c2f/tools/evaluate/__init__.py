"""`evaluate` and `compare`: scores, audits and the report."""
