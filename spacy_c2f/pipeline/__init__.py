"""The three spaCy components at run time."""
