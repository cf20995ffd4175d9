"""The fast method: fits splits from examples, unlabelled text and label names."""
