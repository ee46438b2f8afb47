"""How files are written: delimited text, the archives that hold it, and the cells in it."""
