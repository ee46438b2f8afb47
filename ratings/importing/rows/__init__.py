"""Read the rows of a file, by its plan, as items, ratings or events."""
