"""How files are written: one module for each format that can be read as a table."""
