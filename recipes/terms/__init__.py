"""The recipe of the term head, which finds and types the spans that new labels are given to."""
