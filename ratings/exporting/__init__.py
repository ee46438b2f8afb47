"""Data on its way out, as CSV."""
