"""Scores, calibration, audits, and the groups of mentions that reports show."""
