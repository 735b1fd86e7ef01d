"""One rank's part of GPT-2: its share of the attention heads, the MLP and the vocabulary."""

import torch
import torch.distributed as dist
from safetensors import safe_open
from torch import Tensor
from torch.nn import functional

# The sizes of distilgpt2.
LAYERS, HEADS, WIDTH, VOCABULARY, CONTEXT = 6, 12, 768, 50257, 1024
HEAD_WIDTH = WIDTH // HEADS

Cache = dict[int, Tensor]  # By layer, the keys and values of one sequence so far.


def my_part(size: int) -> slice:
    rank, ranks = dist.get_rank(), dist.get_world_size()
    return slice(size * rank // ranks, size * (rank + 1) // ranks)


def summed(partial: Tensor) -> Tensor:
    """Adds up what every rank passes. All ranks must call it at the same point."""
    dist.all_reduce(partial)
    return partial


class Weights:
    """Reads the file piecemeal, so that the other ranks' parts are never loaded."""

    def __init__(self, path: str) -> None:
        self._file = safe_open(path, framework="pt")
        self.loaded = 0

    def read(self, name: str, *index: slice) -> Tensor:
        tensor = self._file.get_slice(f"transformer.{name}")[index or ...].clone()
        self.loaded += tensor.numel()
        return tensor

    def norm(self, name: str) -> tuple[Tensor, Tensor]:
        return self.read(f"{name}.weight"), self.read(f"{name}.bias")

    def columns(self, name: str, *parts: slice) -> tuple[Tensor, Tensor]:
        """A linear layer that gives only some of its outputs."""
        weights = [self.read(f"{name}.weight", slice(None), part) for part in parts]
        biases = [self.read(f"{name}.bias", part) for part in parts]
        return torch.cat(weights, dim=1), torch.cat(biases)

    def rows(self, name: str, part: slice) -> tuple[Tensor, Tensor]:
        """A linear layer that takes only some of its inputs."""
        return self.read(f"{name}.weight", part), self.read(f"{name}.bias")


def spread(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return x @ weight + bias


def gather(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return summed(x @ weight) + bias


def normalize(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return functional.layer_norm(x, [WIDTH], weight, bias)


class Block:
    def __init__(self, weights: Weights, layer: int) -> None:
        self.layer = layer
        heads, neurons = my_part(HEADS), my_part(4 * WIDTH)
        # Queries, keys and values lie side by side in one matrix.
        start, stop = heads.start * HEAD_WIDTH, heads.stop * HEAD_WIDTH
        thirds = [slice(third * WIDTH + start, third * WIDTH + stop) for third in range(3)]
        self.attention_norm = weights.norm(f"h.{layer}.ln_1")
        self.attention_in = weights.columns(f"h.{layer}.attn.c_attn", *thirds)
        self.attention_out = weights.rows(f"h.{layer}.attn.c_proj", thirds[0])
        self.mlp_norm = weights.norm(f"h.{layer}.ln_2")
        self.mlp_in = weights.columns(f"h.{layer}.mlp.c_fc", neurons)
        self.mlp_out = weights.rows(f"h.{layer}.mlp.c_proj", neurons)

    def __call__(self, x: Tensor, cache: Cache) -> Tensor:
        attended = self.attend(normalize(x, *self.attention_norm), cache)
        x = x + gather(attended, *self.attention_out)
        neurons = spread(normalize(x, *self.mlp_norm), *self.mlp_in)
        return x + gather(functional.gelu(neurons, approximate="tanh"), *self.mlp_out)

    def attend(self, x: Tensor, cache: Cache) -> Tensor:
        # Its axes are (query, key or value), head, position, channel.
        qkv = spread(x, *self.attention_in).view(len(x), 3, -1, HEAD_WIDTH).permute(1, 2, 0, 3)
        is_prompt = self.layer not in cache
        cache[self.layer] = qkv[1:] if is_prompt else torch.cat([cache[self.layer], qkv[1:]], dim=2)
        keys, values = cache[self.layer]
        heads = functional.scaled_dot_product_attention(qkv[0], keys, values, is_causal=is_prompt)
        return heads.transpose(0, 1).flatten(1)


class Shard:
    def __init__(self, path: str) -> None:
        weights = Weights(path)
        self.words = my_part(VOCABULARY)
        self.embeddings = weights.read("wte.weight", self.words)
        self.positions = weights.read("wpe.weight")
        self.blocks = [Block(weights, layer) for layer in range(LAYERS)]
        self.final_norm = weights.norm("ln_f")
        self.parameters = weights.loaded

    def next_token(self, tokens: Tensor, cache: Cache) -> int:
        """Takes a whole prompt first, then one token a call. All ranks must make each call."""
        mine = (self.words.start <= tokens) & (tokens < self.words.stop)
        x = torch.zeros(len(tokens), WIDTH)
        x[mine] = self.embeddings[tokens[mine] - self.words.start]
        seen = cache[0].shape[2] if cache else 0
        x = summed(x) + self.positions[seen : seen + len(tokens)]
        for block in self.blocks:
            x = block(x, cache)
        scores = torch.zeros(VOCABULARY)
        scores[self.words] = self.embeddings @ normalize(x[-1], *self.final_norm)
        return int(summed(scores).argmax())
