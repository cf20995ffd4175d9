"""The coarse and fine training stages of C2FNER (Ma et al. 2023)."""
