"""`suggest`: which mentions to label next, as a sheet."""
