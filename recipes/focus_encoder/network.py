"""The lower layers of RoBERTa (Liu et al. 2019) with a token classifier on top.

The upper layers of a masked language model serve its pretraining, and cost more time than they add.
To save more, the context's tokens stop changing part of the way up, and are then only attended to.
"""

import json
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from prosodyfe_plugins.focus.encoder.bpe import Tokenizer

BASE = "FacebookAI/roberta-base"
WIDTH, HEADS = 768, 12
LAYERS = 7  # As many as 30 ms and 70 MB allow.
CONTEXT_LAYERS = 4  # The context's tokens are updated in these,
FROZEN_LAYERS = 3  # and these are not trained.
MAX_MERGES = 40_000  # The rarest byte-pair merges go, to save 4 MB.
TOKEN_TYPES = 5
EMBEDDING_STEP = 0.335  # The best uniform 4-bit quantiser of a unit normal (Max 1960).


def pruned_tokenizer() -> tuple[Tokenizer, list[int]]:
    """The base model's tokenizer with its commonest merges, and the old id of each token."""
    old_ids = json.loads(Path(hf_hub_download(BASE, "vocab.json")).read_text(encoding="utf-8"))
    lines = Path(hf_hub_download(BASE, "merges.txt")).read_text(encoding="utf-8").splitlines()
    merged = [line.replace(" ", "") for line in lines[1:]]
    dropped = {*merged[MAX_MERGES:], "<mask>"}
    kept = sorted((old, token) for token, old in old_ids.items() if token not in dropped)
    new_ids = {token: new for new, (_, token) in enumerate(kept)}
    # Those files write each byte as a visible character: itself, or else one from U+0100 on.
    visible = [byte for byte in range(256) if chr(byte).isprintable() and byte != ord(" ")]
    hidden = [byte for byte in range(256) if byte not in visible]
    byte_of = {chr(b): b for b in visible} | {chr(256 + i): b for i, b in enumerate(hidden)}
    tokens = [*byte_of, *merged[:MAX_MERGES]]
    as_bytes = [bytes(byte_of[character] for character in token) for token in tokens]
    return Tokenizer(as_bytes, [new_ids[token] for token in tokens]), [old for old, _ in kept]


class Layer(nn.Module):
    def __init__(self, weights: dict[str, Tensor], prefix: str) -> None:
        super().__init__()

        def linear(*names: str) -> nn.Linear:
            weight = torch.cat([weights[f"{prefix}.{name}.weight"] for name in names])
            part = nn.Linear(weight.shape[1], weight.shape[0])
            part.weight.data = weight
            part.bias.data = torch.cat([weights[f"{prefix}.{name}.bias"] for name in names])
            return part

        self.query = linear("attention.self.query")
        self.key_value = linear("attention.self.key", "attention.self.value")
        self.mix = linear("attention.output.dense")
        self.expand, self.contract = linear("intermediate.dense"), linear("output.dense")
        self.mix_norm = _norm(weights, f"{prefix}.attention.output.LayerNorm")
        self.output_norm = _norm(weights, f"{prefix}.output.LayerNorm")

    def forward(self, states: Tensor, memory: Tensor, mask: Tensor | None) -> Tensor:
        """Update `states` (batch, tokens, width) by attending to `memory`."""
        key, value = self.key_value(memory).split(WIDTH, -1)
        heads = [
            part.reshape(part.shape[0], -1, HEADS, WIDTH // HEADS).transpose(1, 2)
            for part in (self.query(states), key, value)
        ]
        attended = functional.scaled_dot_product_attention(*heads, attn_mask=mask)
        states = self.mix_norm(states + self.mix(attended.transpose(1, 2).flatten(2)))
        return self.output_norm(states + self.contract(functional.gelu(self.expand(states))))


def _norm(weights: dict[str, Tensor], prefix: str) -> nn.LayerNorm:
    norm = nn.LayerNorm(WIDTH, eps=1e-5)
    norm.weight.data, norm.bias.data = weights[f"{prefix}.weight"], weights[f"{prefix}.bias"]
    return norm


class Network(nn.Module):
    def __init__(self, token_ids: list[int]) -> None:
        super().__init__()
        weights = load_file(hf_hub_download(BASE, "model.safetensors"))
        # The embeddings get their 4 bits before training, so that the layers above adapt to them.
        table = weights["roberta.embeddings.word_embeddings.weight"][token_ids]
        self.column_mean, self.column_scale = table.mean(0), table.std(0)
        table = (table - self.column_mean) / self.column_scale
        self.row_scale = EMBEDDING_STEP * table.std(1, keepdim=True)
        codes = (table / self.row_scale + 7.5).round().clamp(0, 15)
        self.codes = (16 * codes[:, : WIDTH // 2] + codes[:, WIDTH // 2 :]).to(torch.uint8)
        self.positions = (
            weights["roberta.embeddings.position_embeddings.weight"][2:]
            + weights["roberta.embeddings.token_type_embeddings.weight"]
        )
        self.embedding_norm = _norm(weights, "roberta.embeddings.LayerNorm")
        self.layers = nn.ModuleList(
            Layer(weights, f"roberta.encoder.layer.{i}") for i in range(LAYERS)
        )
        self.embedding_norm.requires_grad_(False)
        self.layers[:FROZEN_LAYERS].requires_grad_(False)
        self.types = nn.Embedding(TOKEN_TYPES, WIDTH)
        self.head = nn.Linear(WIDTH, 1)
        nn.init.zeros_(self.types.weight)
        nn.init.zeros_(self.head.weight)
        nn.init.constant_(self.head.bias, -3.0)

    def forward(
        self,
        ids: Tensor,
        types: Tensor,
        positions: Tensor,
        own: int | Tensor,
        mask: Tensor | None = None,
    ) -> Tensor:
        """A logit for each of the first `own` tokens: `<s>`, the sentence and `</s>`.

        The context's tokens follow those. The tensors are (batch, tokens); `mask` hides padding.
        """
        packed = self.codes[ids].float()
        high = (packed / 16).floor()
        codes = torch.cat([high, packed - 16 * high], -1)
        embedded = (codes - 7.5) * self.row_scale[ids] * self.column_scale
        states = self.embedding_norm(embedded + self.column_mean + self.positions[positions])
        for index, layer in enumerate(self.layers[:CONTEXT_LAYERS]):
            if index == FROZEN_LAYERS:
                states = states + self.types(types)
            states = layer(states, states, mask)
        states, context = states[:, :own], states[:, own:]
        for layer in self.layers[CONTEXT_LAYERS:]:
            states = layer(states, torch.cat([states, context], 1), mask)
        return self.head(states)[..., 0]
