from django.db import models


class Embedding(models.Model):
    """What a sentence-embedding model made of one text. It is only a cache."""

    key = models.CharField(max_length=64, primary_key=True, help_text="Of the model and the text.")
    vector = models.BinaryField(help_text="Little-endian 16-bit floats.")

    def __str__(self) -> str:
        return self.key
