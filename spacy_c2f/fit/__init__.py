"""`refine`: from a request to fitted components."""
