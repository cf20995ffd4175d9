"""The label head: which of a user's labels a mention has, if any. It runs only while fitting."""
