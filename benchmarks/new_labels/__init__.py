"""Labels that the pipeline does not have, scored over all their gold entities."""
