"""The name table: what a name is known to be, and when that counts for more than its sentence."""
