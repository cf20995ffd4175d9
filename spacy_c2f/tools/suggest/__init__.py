"""`suggest`: which mentions to label next, as a review page or a sheet."""
