"""Training a type model."""
