"""The name table: what each entity name can stand for, and how to weigh that against context."""
