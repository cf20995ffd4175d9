"""The spaCy components at run time, and how they are saved."""
