"""Trains the label head on episodes from open data."""
