"""`explore`: the groups inside a label."""
