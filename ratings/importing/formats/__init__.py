"""A reader for each file format. `readers.open_sheets` chooses one."""
