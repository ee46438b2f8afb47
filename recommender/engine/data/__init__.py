"""What every part of the engine works on: histories, the rating matrix and the catalogue."""
