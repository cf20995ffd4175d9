"""Each paper's equations, losses and training."""
