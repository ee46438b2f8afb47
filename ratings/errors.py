class InputError(ValueError):
    """A mistake in what the user supplied. Its message is written for that user."""
