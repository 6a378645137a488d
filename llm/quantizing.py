"""Linear layers in 8-bit integers, which a CPU multiplies several times faster than floats."""

import math
from functools import cache

import torch
from scipy.linalg import hadamard
from torch import Tensor, nn

BLOCK = 64
# A CPU without VNNI adds pairs of products in 16 bits, which weights of 8 bits would overflow.
LARGEST_WEIGHT = 63
LARGEST_INPUT = 127
_ZERO = 128
_ROWS_AT_ONCE = 256


@cache
def rotation_for(width: int) -> Tensor:
    size = math.gcd(width, BLOCK)
    return torch.tensor(hadamard(size), dtype=torch.float32) / size**0.5


def rounded(rows: Tensor, rotation: Tensor, largest: int) -> tuple[Tensor, Tensor]:
    """Whole numbers, and each row's scale.

    An LLM has a few huge activations, beside which the others would round to nothing. Turning
    inputs and weights alike spreads those out, and leaves their product as it was.
    """
    turned = (rows.to(rotation.dtype).reshape(-1, len(rotation)) @ rotation).view(rows.shape)
    turned = turned.float()
    scales = turned.abs().amax(dim=1, keepdim=True).clamp_min_(1e-12).div_(largest)
    return turned.mul_(1 / scales).round_(), scales


class IntegerLinear(nn.Module):
    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        weights = torch.empty(linear.weight.shape, dtype=torch.int8)
        self._scales = torch.empty(len(weights), dtype=torch.float32)
        self._rotation = rotation_for(linear.in_features)
        for start in range(0, len(weights), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            weights[rows], self._scales[rows, None] = rounded(
                linear.weight.detach()[rows], self._rotation, LARGEST_WEIGHT
            )
        self._packed = torch.ops.onednn.qlinear_prepack(weights, None)
        self._zeros = torch.zeros(len(weights), dtype=torch.int64)
        self.bias = linear.bias

    def forward(self, inputs: Tensor) -> Tensor:
        whole, scales = rounded(inputs.flatten(end_dim=-2), self._rotation, LARGEST_INPUT)
        given = (whole.add_(_ZERO).to(torch.uint8), 1.0, _ZERO)
        weights = (self._packed, self._scales, self._zeros, None)
        as_floats = (1.0, 0, torch.float32, "none", [], "")
        products = torch.ops.onednn.qlinear_pointwise(*given, *weights, *as_floats)
        outputs = products.mul_(scales).view(*inputs.shape[:-1], -1)
        return outputs if self.bias is None else outputs + self.bias


class HalfEmbedding(nn.Module):
    """Widens only the rows that are read. In a small model the table is a third of all weights."""

    def __init__(self, embedding: nn.Embedding) -> None:
        super().__init__()
        # A copy lets go of the mapped file, and `float()` leaves what is no parameter alone.
        self._rows = embedding.weight.detach().clone()

    def forward(self, tokens: Tensor) -> Tensor:
        return self._rows[tokens].float()


def quantized(model: nn.Module) -> nn.Module:
    """Changes the model in place. What is no linear layer runs in float32."""
    for parent in [module for module in model.modules() if not isinstance(module, nn.Linear)]:
        for name, child in parent.named_children():
            if isinstance(child, nn.Linear):
                setattr(parent, name, IntegerLinear(child))
            elif type(child) is nn.Embedding:
                setattr(parent, name, HalfEmbedding(child))
    return model.float()
