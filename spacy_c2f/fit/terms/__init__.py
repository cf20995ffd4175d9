"""Fitting new labels on a term head."""
