"""The networks' five convolutions, in the two forms that different hardware runs fastest.

Both take images (n, rows, columns), kernels (out, 3, 3, in) and biases, apply a ReLU after each
layer, and return the last layer's single channel as (n, rows * columns). They agree to rounding.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

# Winograd's F(4, 3), after Lavin and Gray 2016: with 6 inputs x and 3 weights w, the 4 outputs
# are OUTPUTS @ ((KERNEL @ w) * (INPUTS @ x)). Along both axes that is 36 products in place of 144.
INPUTS = torch.tensor(
    [
        [4, 0, -5, 0, 1, 0],
        [0, -4, -4, 1, 1, 0],
        [0, 4, -4, -1, 1, 0],
        [0, -2, -1, 2, 1, 0],
        [0, 2, -1, -2, 1, 0],
        [0, 4, 0, -5, 0, 1],
    ]
).float()
KERNEL = torch.tensor([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]])
KERNEL_2D = torch.kron(KERNEL, KERNEL).float() / 24**2
OUTPUTS = torch.tensor(
    [[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]]
).float()


def convolve(images: Tensor, kernels: Sequence[Tensor], biases: Sequence[Tensor]) -> Tensor:
    """Take the faster form for these images."""
    _, rows, columns = images.shape
    # Thin maps leave most of a tile empty, and the transform across a row is quadratic in it.
    tiles_pay = rows * columns >= 48 and rows >= 3 and 3 <= columns <= 128
    float32_cpu = images.is_cpu and not torch.is_autocast_enabled("cpu")
    return (winograd if tiles_pay and float32_cpu else direct)(images, kernels, biases)


def direct(images: Tensor, kernels: Sequence[Tensor], biases: Sequence[Tensor]) -> Tensor:
    """By oneDNN or cuDNN, channels last. Kernels may also have one row."""
    maps = images[..., None].permute(0, 3, 1, 2)
    for kernel, bias in zip(kernels, biases, strict=True):
        maps = F.conv2d(maps, kernel.permute(0, 3, 1, 2), bias, padding="same").relu_()
    return maps.flatten(1).float()


def winograd(images: Tensor, kernels: Sequence[Tensor], biases: Sequence[Tensor]) -> Tensor:
    """By matrix products, on maps laid out (rows, columns, images, channels)."""
    n, rows, columns = images.shape
    padded = F.pad(images.permute(1, 2, 0), (0, 0, 1, 1, 1, 1))
    patches = padded.unfold(0, 3, 1).unfold(1, 3, 1).reshape(-1, 9)
    maps = F.linear(patches, kernels[0].flatten(1), biases[0]).relu_().view(rows, columns, n, -1)
    for kernel, bias in zip(kernels[1:-1], biases[1:-1], strict=True):
        spectrum = KERNEL_2D @ kernel.permute(1, 2, 3, 0).reshape(9, -1)
        spectrum = spectrum.view(36, -1, len(kernel))
        maps = _Layer.apply(maps, spectrum, bias)  # type: ignore[no-untyped-call]
    # With one channel out, each pixel's share in its nine neighbours is a single product.
    shares = F.linear(maps, kernels[-1].view(9, -1).flip(0)).view(rows * columns, n, 9)
    summed = F.fold(shares.permute(1, 2, 0), (rows, columns), 3, padding=1)
    return (summed.flatten(1) + biases[-1]).relu_()


class _Layer(torch.autograd.Function):
    """A convolution and its ReLU, four rows at a time so that the temporaries stay in cache.

    `spectrum` is the transformed kernel, (36, in, out). A strip's tiles come out of the transforms
    as (36, tiles * images, channels), which is what the batched product needs: nothing is copied.
    """

    @staticmethod
    def forward(ctx: Any, maps: Tensor, spectrum: Tensor, bias: Tensor) -> Tensor:
        rows, columns, n, channels = maps.shape
        into, out_of = _row_transforms(columns)
        result = maps.new_empty(rows, columns, n, len(bias))
        sources, targets = maps.view(rows, -1), result.view(rows, -1)
        strips = []
        for read, down, written, up in _strips(rows):
            tiles = _across(into, down @ sources[read], n * channels).view(36, -1, channels)
            products = torch.bmm(tiles, spectrum)
            torch.mm(up, _across(out_of, products, n * len(bias)), out=targets[written])
            strips.append(tiles)
        ctx.save_for_backward(result.add_(bias).relu_(), spectrum, *strips)
        return result

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Each step of `forward`, transposed, in reverse order."""
        result, spectrum, *strips = ctx.saved_tensors
        rows, columns, n, out = result.shape
        channels = spectrum.shape[1]
        into, out_of = _row_transforms(columns)
        targets = torch.ops.aten.threshold_backward(gradient, result, 0).reshape(rows, -1)
        d_maps = result.new_zeros(rows, columns * n * channels)
        d_spectrum = torch.zeros_like(spectrum)
        for (read, down, written, up), tiles in zip(_strips(rows), strips, strict=True):
            d_products = _across(out_of.T, up.T @ targets[written], n * out).view(36, -1, out)
            d_spectrum.baddbmm_(tiles.mT, d_products)
            d_tiles = torch.bmm(d_products, spectrum.mT)
            d_maps[read].addmm_(down.T, _across(into.T, d_tiles, n * channels))
        return d_maps.view(rows, columns, n, -1), d_spectrum, targets.view(-1, out).sum(0)


def _strips(length: int) -> Iterator[tuple[slice, Tensor, slice, Tensor]]:
    """For each four outputs: the inputs read and their transform, the outputs and theirs.

    Zero padding is done by leaving out the part of a transform that would meet it.
    """
    for start in range(0, length, 4):
        first, end = max(start - 1, 0), min(start + 5, length)
        inputs = INPUTS[:, first - start + 1 : end - start + 1]
        yield slice(first, end), inputs, slice(start, start + 4), OUTPUTS[: length - start]


@cache
def _row_transforms(columns: int) -> tuple[Tensor, Tensor]:
    """The transforms of every tile in a row: (6 * tiles, columns) and (columns, 6 * tiles)."""
    strips = list(_strips(columns))
    into = INPUTS.new_zeros(6, len(strips), columns)
    out_of = OUTPUTS.new_zeros(columns, 6, len(strips))
    for tile, (read, inputs, written, outputs) in enumerate(strips):
        into[:, tile, read], out_of[written, :, tile] = inputs, outputs
    return into.flatten(0, 1), out_of.flatten(1)


def _across(transform: Tensor, strip: Tensor, depth: int) -> Tensor:
    """Transform each of a strip's six rows, which hold `depth` numbers at each position."""
    return torch.bmm(transform.expand(6, -1, -1), strip.view(6, -1, depth)).view(6, -1)
