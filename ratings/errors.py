class InputError(ValueError):
    """A mistake in what the user supplied. Its message is written for that user."""

    @property
    def sentence(self) -> str:
        """The message with a capital and a full stop. Most are worded to follow "line 3:"."""
        return f"{str(self)[0].upper()}{str(self)[1:]}."
