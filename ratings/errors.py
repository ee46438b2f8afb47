class InputError(ValueError):
    """A mistake in what the user supplied. Its message is written for that user."""

    @property
    def sentence(self) -> str:
        """For a cause that is worded to follow a line number, and must now stand alone."""
        return f"{str(self)[0].upper()}{str(self)[1:]}."
