"""The experiments of the MUCO paper."""
