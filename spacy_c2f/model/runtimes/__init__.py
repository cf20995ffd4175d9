"""The ways to run an encoder's layers."""
