"""Makes a LoRA model faster to train on a CPU.

The frozen layers multiply in 8-bit integers, a token's attention is computed only near what it
may see, and PyTorch compiles the many small steps between those into a few loops.
"""

import shutil
from typing import Any

import torch
from peft.tuners.lora import LoraLayer
from torch import Tensor, nn
from transformers import AttentionInterface, GradientCheckpointingLayer

from .hardware import cpu_multiplies_bfloat16
from .quantizing import LARGEST_INPUT, LARGEST_WEIGHT, rotation_for, rounded

BLOCK = 32
# Compiling takes a minute or two, which only a long training earns back.
FEWEST_PACKS = 200


def is_worth_it(packs: int) -> bool:
    return packs >= FEWEST_PACKS and cpu_multiplies_bfloat16() and bool(shutil.which("g++"))


def speed_up(model: Any) -> None:
    """The model then reads one row at a time, and needs what `windows` gives."""
    AttentionInterface.register("windowed", _attend)
    model.config._attn_implementation = "windowed"
    # Else the first layer, whose input needs no gradient, would be compiled separately.
    model.enable_input_require_grads()
    for module in list(model.modules()):
        if isinstance(module, LoraLayer):
            module.base_layer = _FrozenLinear(module.base_layer)
        elif isinstance(module, GradientCheckpointingLayer):
            module.compile(dynamic=True)


def windows(sees: Tensor) -> tuple[Tensor, Tensor]:
    """For each block of tokens, the places that any of them sees, and which token sees which."""
    blocks = sees.view(-1, BLOCK, len(sees))
    seen = blocks.any(1)
    width = -(-int(seen.sum(1).max()) // BLOCK) * BLOCK
    places = seen.argsort(dim=1, descending=True, stable=True)[:, :width].contiguous()
    return places, blocks.take_along_dim(places[:, None], 2)


# The compiler's loops for this are slower than PyTorch's own kernels.
@torch.compiler.disable
def _attend(
    module: nn.Module, query: Tensor, key: Tensor, value: Tensor, mask: Tensor, **given: Any
) -> tuple[Tensor, None]:
    places, (_, heads, length, size) = given["places"], query.shape
    keys, values = (
        own[0].transpose(0, 1).index_select(0, places.flatten()).unflatten(0, places.shape)
        for own in (key, value)
    )
    queries = (query[0] * given["scaling"]).unflatten(1, (-1, BLOCK)).transpose(0, 1)
    # Heads that share their keys are multiplied as one.
    grouped, apart = (len(places), key.shape[1], heads // key.shape[1] * BLOCK, -1), queries.shape
    scores = queries.reshape(grouped) @ keys.permute(0, 2, 3, 1)
    shares = (scores.view(*apart[:3], -1) + mask).softmax(-1)
    mixed = (shares.view(grouped) @ values.transpose(1, 2)).view(apart)
    return mixed.transpose(1, 2).reshape(1, length, heads, size), None


class _IntegerMatrix(nn.Module):
    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        rotation = rotation_for(weight.shape[1])
        whole, scales = rounded(weight, rotation, LARGEST_WEIGHT)
        self._whole, self._scales = whole.to(torch.int8).T.contiguous(), scales.T.contiguous()
        self._rotation = rotation.bfloat16()

    def forward(self, inputs: Tensor) -> Tensor:
        whole, scales = rounded(inputs.flatten(end_dim=-2), self._rotation, LARGEST_INPUT)
        products = torch._int_mm(whole.to(torch.int8), self._whole)  # pyright: ignore
        products = products * scales * self._scales
        return products.bfloat16().unflatten(0, inputs.shape[:-1])


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, forwards: nn.Module, backwards: nn.Module) -> Tensor:
        ctx.backwards = backwards
        return forwards(inputs)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return ctx.backwards(gradients[0]), None, None


class _FrozenLinear(nn.Module):
    def __init__(self, linear: Any) -> None:
        super().__init__()
        self._forwards = _IntegerMatrix(linear.weight)
        self._backwards, self.bias = _IntegerMatrix(linear.weight.T), linear.bias

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Any = _Product.apply(inputs, self._forwards, self._backwards)
        return outputs if self.bias is None else outputs + self.bias
