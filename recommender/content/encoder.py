"""A sentence-embedding model in ONNX format, from Hugging Face or a folder."""

from collections.abc import Sequence
from functools import cached_property
from itertools import batched
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from onnxruntime import InferenceSession, disable_telemetry_events
from tokenizers import CompiledTokenizer, Padding, Tokenizer, Truncation

from ratings.errors import InputError
from recommender.engine.arrays import Array

MAX_TOKENS = 128
BATCH_TEXTS = 32


class Encoder:
    """Nothing is downloaded or loaded until there is a text to encode."""

    def __init__(self, model: str) -> None:
        self.model = model

    def encode(self, texts: Sequence[str]) -> Array:
        """Return (texts, dimensions): the mean of each text's token vectors, scaled to length 1."""
        sums = np.concatenate([*map(self._add_up_tokens, batched(texts, BATCH_TEXTS))])
        return sums / np.linalg.norm(sums, axis=1, keepdims=True)

    def _add_up_tokens(self, texts: Sequence[str]) -> Array:
        tokenizer, session = self._loaded
        encodings = tokenizer.encode_batch(
            list(texts), padding=Padding(), truncation=Truncation(MAX_TOKENS)
        )
        ids = np.array([encoding.ids for encoding in encodings], np.int64)
        mask = np.array([encoding.attention_mask for encoding in encodings], np.int64)
        known = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        inputs = {each.name: known[each.name] for each in session.get_inputs()}
        tokens = session.run(None, inputs)[0]
        return np.einsum("btd,bt->bd", tokens, mask.astype(tokens.dtype))

    @cached_property
    def _loaded(self) -> tuple[CompiledTokenizer, InferenceSession]:
        disable_telemetry_events()
        try:
            session = InferenceSession(self._fetch("onnx/model.onnx"))
            tokenizer = Tokenizer.from_file(self._fetch("tokenizer.json")).compile()
        except Exception as error:  # the three libraries' errors have no narrower base
            raise InputError(
                f"Cannot load {self.model}, which RECSITE_EMBEDDINGS names. It needs the files "
                f"onnx/model.onnx and tokenizer.json. {error}"
            ) from error
        return tokenizer, session

    def _fetch(self, name: str) -> str:
        folder = Path(self.model)
        return str(folder / name) if folder.is_dir() else hf_hub_download(self.model, name)
