"""The public functions other than `refine`. Each command calls one of them."""
