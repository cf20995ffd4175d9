"""Tagging a corpus of any size."""
