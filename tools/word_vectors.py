"""Vectors for the common words of many languages, in one space, from a multilingual sentence encoder."""

from collections import defaultdict
from typing import TypeAlias

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Tokenizer

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
LAYERS, HEADS, WIDTH = 12, 12, 384
BATCH_PIECES = 1024

Array: TypeAlias = NDArray[np.float32]


class Encoder:
    """BERT's forward pass. Words of one length are batched together, so nothing is padded."""

    def __init__(self) -> None:
        self.weights = load_file(hf_hub_download(ENCODER, "model.safetensors"))
        self.tokenizer = Tokenizer.from_file(hf_hub_download(ENCODER, "tokenizer.json"))
        self.tokenizer.no_padding()

    def linear(self, name: str, states: Array) -> Array:
        product: Array = states @ self.weights[f"{name}.weight"].T
        product += self.weights[f"{name}.bias"]
        return product

    def norm(self, name: str, states: Array) -> Array:
        states -= states.mean(-1, keepdims=True)
        states /= np.sqrt((states * states).mean(-1, keepdims=True) + 1e-12)
        scaled: Array = states * self.weights[f"{name}.LayerNorm.weight"]
        scaled += self.weights[f"{name}.LayerNorm.bias"]
        return scaled

    def layer(self, name: str, states: Array, length: int) -> Array:
        query, key, value = (
            self.linear(f"{name}.attention.self.{part}", states)
            .reshape(-1, length, HEADS, WIDTH // HEADS)
            .transpose(0, 2, 1, 3)
            for part in ("query", "key", "value")
        )
        scores = query @ key.transpose(0, 1, 3, 2) / (WIDTH // HEADS) ** 0.5
        shares = np.exp(scores - scores.max(-1, keepdims=True))
        mixed = (shares / shares.sum(-1, keepdims=True) @ value).transpose(0, 2, 1, 3).reshape(-1, WIDTH)
        output = f"{name}.attention.output"
        states = self.norm(output, states + self.linear(f"{output}.dense", mixed))
        inner = self.linear(f"{name}.intermediate.dense", states)
        inner *= 0.5 + 0.5 * np.tanh(inner * (0.7978846 + 0.0356774 * inner * inner))
        return self.norm(f"{name}.output", states + self.linear(f"{name}.output.dense", inner))

    def encode_batch(self, pieces: NDArray[np.int64]) -> Array:
        length = pieces.shape[1]
        states = self.weights["embeddings.word_embeddings.weight"][pieces]
        states += self.weights["embeddings.position_embeddings.weight"][:length]
        states += self.weights["embeddings.token_type_embeddings.weight"][0]
        states = self.norm("embeddings", states.reshape(-1, WIDTH))
        for layer in range(LAYERS):
            states = self.layer(f"encoder.layer.{layer}", states, length)
        means: Array = states.reshape(-1, length, WIDTH).mean(1)
        return means

    def encode(self, words: list[str]) -> Array:
        pieces = [self.tokenizer.encode(word).ids for word in words]
        by_length = defaultdict(list)
        for index, ids in enumerate(pieces):
            by_length[len(ids)].append(index)
        vectors: Array = np.zeros((len(words), WIDTH), np.float32)
        for length, indices in by_length.items():
            step = BATCH_PIECES // length
            for batch in (indices[start : start + step] for start in range(0, len(indices), step)):
                vectors[batch] = self.encode_batch(np.array([pieces[index] for index in batch]))
        return vectors
