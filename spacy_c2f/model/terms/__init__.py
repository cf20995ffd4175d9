"""New labels: how likely a name or term is to have each, from a few examples."""
