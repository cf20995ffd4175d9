"""The tables of C2FNER (Ma et al. 2023), with its baselines."""
