"""How the data behind the shipped type models is made. Not part of the package."""
