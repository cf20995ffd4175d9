"""The rivals that train the encoder with a loss of their own."""
