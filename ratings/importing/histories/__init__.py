"""A person's own export from IMDb, Letterboxd or Goodreads."""
