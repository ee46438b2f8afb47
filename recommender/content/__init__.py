"""What the catalogue says of each item, turned into the engine's arrays."""
