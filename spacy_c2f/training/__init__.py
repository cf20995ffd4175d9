"""What every fit and training run starts from. Tagging imports nothing from here."""
