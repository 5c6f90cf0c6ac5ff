"""The networks' five convolutions, in the two forms that different hardware runs fastest.

Both take images (n, rows, columns), kernels (out, 3, 3, in) and biases, apply a ReLU after each
layer, and return the last layer's single channel as (n, rows * columns). They agree to rounding.
"""

from collections.abc import Sequence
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
    first = kernels[0].flatten(1).T.contiguous()  # its gradient is far faster this way round
    maps = torch.addmm(biases[0], patches, first).relu_().view(rows, columns, n, -1)
    for kernel, bias in zip(kernels[1:-1], biases[1:-1], strict=True):
        spectrum = KERNEL_2D @ kernel.permute(1, 2, 0, 3).reshape(9, -1)
        spectrum = spectrum.view(36, len(kernel), -1)
        maps = _Layer.apply(maps, spectrum, bias)  # type: ignore[no-untyped-call]
    # With one channel out, each pixel's share in its nine neighbours is a single product.
    shares = F.linear(maps, kernels[-1].view(9, -1).flip(0)).view(rows * columns, n, 9)
    summed = F.fold(shares.permute(1, 2, 0), (rows, columns), 3, padding=1)
    return (summed.flatten(1) + biases[-1]).relu_()


class _Layer(torch.autograd.Function):
    """A convolution and its ReLU: rows are transformed across, then down in strips of four.

    `spectrum` is the transformed kernel, (36, out, in). A strip's tiles come out of the transforms
    as (36, tiles * images, channels), which is what the batched product needs: nothing is copied.
    """

    @staticmethod
    def forward(ctx: Any, maps: Tensor, spectrum: Tensor, bias: Tensor) -> Tensor:
        rows, columns, n, channels = maps.shape
        into, out_of = _row_transforms(columns)
        sources = _across(into, maps.view(rows, -1))
        targets = maps.new_empty(rows, len(into) * n * len(bias))
        strips = []
        for read, down, written, up in _strips(rows, trim=True):
            tiles = (down @ sources[read]).view(6 * len(down), -1, channels)
            products = torch.bmm(tiles, spectrum[: len(tiles)].mT)
            torch.mm(up, products.view(len(down), -1), out=targets[written])
            strips.append(tiles)
        result = _across(out_of, targets).view(rows, columns, n, -1).add_(bias).relu_()
        ctx.save_for_backward(result, spectrum, *strips)
        return result

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Each step of `forward`, transposed, in reverse order."""
        result, spectrum, *strips = ctx.saved_tensors
        rows, columns, n, out = result.shape
        into, out_of = _row_transforms(columns)
        d_result = torch.ops.aten.threshold_backward(gradient, result, 0).reshape(rows, -1)
        d_targets = _across(out_of.T, d_result)
        d_sources = result.new_zeros(rows, len(into) * n * spectrum.shape[2])
        d_spectrum = torch.zeros_like(spectrum)
        for (read, down, written, up), tiles in zip(_strips(rows, trim=True), strips, strict=True):
            d_products = (up.T @ d_targets[written]).view(len(tiles), -1, out)
            d_spectrum[: len(tiles)].baddbmm_(d_products.mT, tiles)
            d_tiles = torch.bmm(d_products, spectrum[: len(tiles)])
            d_sources[read].addmm_(down.T, d_tiles.view(len(down), -1))
        d_maps = _across(into.T, d_sources).view(rows, columns, n, -1)
        return d_maps, d_spectrum, d_result.view(-1, out).sum(0)


@cache
def _strips(length: int, trim: bool = False) -> list[tuple[slice, Tensor, slice, Tensor]]:
    """For each four outputs: the inputs read and their transform, the outputs and theirs.

    Zero padding is done by leaving out the part of a transform that would meet it. With `trim`,
    a last strip of fewer outputs takes as many fewer products.
    """
    strips = []
    for start in range(0, length, 4):
        count = min(4, length - start)
        size = count + 2 if trim else 6
        first, end = max(start - 1, 0), min(start + 5, length)
        inputs = _inputs(size)[:, first - start + 1 : end - start + 1].contiguous()
        outputs = OUTPUTS[:count, :size].contiguous()
        strips.append((slice(first, end), inputs, slice(start, start + 4), outputs))
    return strips


def _inputs(size: int) -> Tensor:
    """The input transform that goes with the first `size` rows of the kernel's."""
    if size == 6:
        return INPUTS
    powers = torch.vander(OUTPUTS[1, :size].double(), increasing=True)
    return (powers.inverse().T * 24 / KERNEL[:size, :1]).float()


@cache
def _row_transforms(columns: int) -> tuple[Tensor, Tensor]:
    """The transforms of every tile in a row: (6 * tiles, columns) and (columns, 6 * tiles)."""
    strips = _strips(columns)
    into = INPUTS.new_zeros(6, len(strips), columns)
    out_of = OUTPUTS.new_zeros(columns, 6, len(strips))
    for tile, (read, inputs, written, outputs) in enumerate(strips):
        into[:, tile, read], out_of[written, :, tile] = inputs, outputs
    return into.flatten(0, 1), out_of.flatten(1)


def _across(transform: Tensor, rows: Tensor) -> Tensor:
    """Transform each row, which is a run of positions with equally many numbers at each."""
    positions = rows.view(len(rows), transform.shape[1], -1)
    return torch.bmm(transform.expand(len(rows), -1, -1), positions).flatten(1)
