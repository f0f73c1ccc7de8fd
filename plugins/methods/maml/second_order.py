"""Layers whose second derivatives are quick on a CPU.

PyTorch's own take the batch for channels, and make dozens of full-size copies. Values and first derivatives here come
from its usual kernels. In a second backward pass, `d_NAME` is the gradient that arrives for the gradient of NAME.
"""

from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd import Function
from torch.nn.functional import conv2d, max_pool2d

from rigbench.plugins.shared.networks import layers
from rigbench.plugins.shared.networks.backbone import LayerTypes

GROUPS = 8


def layer_types(device: str) -> LayerTypes:
    """Those of MAML's backbone. A GPU gets PyTorch's own, which have the same weights."""
    if device == "cpu":
        return LayerTypes(Convolution, GroupNorm, ReLU, MaxPool)
    return LayerTypes(norm=partial(nn.GroupNorm, GROUPS))


class Convolution(layers.Convolution):
    def forward(self, input: Tensor) -> Tensor:
        return _Convolve.apply(input, self.weight, self.bias, (self.stride, self.padding))


class GroupNorm(nn.GroupNorm):
    def __init__(self, channels: int) -> None:
        super().__init__(GROUPS, channels)

    def forward(self, input: Tensor) -> Tensor:
        return _Normalise.apply(_channels_last(input), self.weight, self.bias, self.eps)


class ReLU(nn.ReLU):
    def forward(self, input: Tensor) -> Tensor:
        return _Rectify.apply(input)


class MaxPool(layers.MaxPool):
    def forward(self, input: Tensor) -> Tensor:
        with torch.no_grad():
            _, positions = max_pool2d(input, self.kernel_size, ceil_mode=self.ceil_mode, return_indices=True)
        return input.permute(0, 2, 3, 1).gather(2, positions.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)


class _Rectify(Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        ctx.mark_dirty(x.relu_())
        ctx.save_for_backward(x)
        return x

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        # Detached, the output gets no second derivative, which would be a full-size tensor of zeros.
        return torch.ops.aten.threshold_backward(gradient, ctx.saved_tensors[0].detach(), 0)


class _Convolve(Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor, geometry: Any) -> Tensor:
        ctx.save_for_backward(x, weight)
        ctx.geometry = geometry
        return conv2d(x, weight, bias, *geometry)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        return *_ConvolutionGradient.apply(gradient, *ctx.saved_tensors, ctx.geometry, ctx.needs_input_grad[0]), None


class _ConvolutionGradient(Function):
    @staticmethod
    def forward(ctx: Any, gradient: Tensor, x: Tensor, weight: Tensor, geometry: Any, for_x: bool) -> Any:
        ctx.save_for_backward(gradient if for_x else None, x, weight)
        ctx.geometry = geometry
        return _convolution_gradients(gradient, x, weight, geometry, (for_x, True, True))

    @staticmethod
    def backward(ctx: Any, d_x: Tensor | None, d_weight: Tensor, d_bias: Tensor) -> Any:
        gradient, x, weight = ctx.saved_tensors
        for_gradient = conv2d(x, d_weight, d_bias, *ctx.geometry)
        if d_x is None:  # The first layer, whose input is the signal.
            return for_gradient, None, None, None, None
        for_gradient += conv2d(d_x, weight, None, *ctx.geometry)
        for_x, for_weight, _ = _convolution_gradients(gradient, d_x, d_weight, ctx.geometry, (True, True, False))
        return for_gradient, for_x, for_weight, None, None


class _Normalise(Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor, epsilon: float) -> Tensor:
        y, mean, inverse_sd = torch.ops.aten.native_group_norm(x, weight, bias, *_sizes(x), epsilon)
        ctx.save_for_backward(x, mean, inverse_sd, weight)
        return y

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        return *_NormalisationGradient.apply(_channels_last(gradient), *ctx.saved_tensors), None


class _NormalisationGradient(Function):
    @staticmethod
    def forward(ctx: Any, gradient: Tensor, x: Tensor, mean: Tensor, inverse_sd: Tensor, weight: Tensor) -> Any:
        ctx.save_for_backward(gradient, x, mean, inverse_sd, weight)
        return torch.ops.aten.native_group_norm_backward(gradient, x, mean, inverse_sd, weight, *_sizes(x), [True] * 3)

    @staticmethod
    def backward(ctx: Any, d_x: Tensor, d_weight: Tensor, d_bias: Tensor) -> Any:
        """With z the normalised x, the Jacobian of z is symmetric: J u = (u - mean(u) - z mean(z u)) / sd.

        The forward pass gave J (weight gradient), sum(gradient z) and sum(gradient). These are their derivatives.
        """
        gradient, x, mean, inverse_sd, weight = ctx.saved_tensors
        # From here, tensors are (windows, 1, samples, channels), or broadcast to that.
        gradient, x, d_x = (part.permute(0, 2, 3, 1) for part in (gradient, x, _channels_last(d_x)))
        scratch = torch.empty_like(x)

        def by_channel(by_group: Tensor) -> Tensor:
            return by_group.view(len(x), 1, 1, GROUPS).repeat_interleave(len(weight) // GROUPS, dim=3)

        def channel_mean(first: Tensor, second: Tensor | None = None) -> Tensor:
            return (first if second is None else torch.mul(first, second, out=scratch)).mean(dim=2, keepdim=True)

        def group_mean(channel_means: Tensor) -> Tensor:
            return by_channel(channel_means.view(len(x), GROUPS, -1).mean(dim=2))

        mean, inverse_sd = by_channel(mean), by_channel(inverse_sd)
        z = (x - mean).mul_(inverse_sd)
        z_d_x = group_mean(channel_mean(z, d_x))
        d_z = (d_x * inverse_sd).sub_(inverse_sd * group_mean(channel_mean(d_x))).addcmul_(z, -inverse_sd * z_d_x)
        alone, with_z, with_d_z = (channel_mean(gradient, other) for other in (None, z, d_z))
        # The result for x is J (factor gradient), and two terms from the change of J itself.
        factor = d_weight - weight * inverse_sd * z_d_x
        for_x = (gradient * (inverse_sd * factor)).sub_(inverse_sd * group_mean(factor * alone))
        for_x.addcmul_(z, -inverse_sd * group_mean(factor * with_z + weight * with_d_z))
        for_x.addcmul_(d_z, -inverse_sd * group_mean(weight * with_z))
        for_gradient = d_z.mul_(weight).addcmul_(z, d_weight).add_(d_bias)
        for_weight = with_d_z.sum(dim=0).flatten() * x.shape[2]
        return for_gradient.permute(0, 3, 1, 2), for_x.permute(0, 3, 1, 2), None, None, for_weight


def _convolution_gradients(gradient: Tensor, x: Tensor, weight: Tensor, geometry: Any, wanted: tuple[bool, ...]) -> Any:
    """Those `wanted` of the gradients for x, the weight and the bias."""
    dilation, transposed, output_padding, groups = (1, 1), False, (0, 0), 1
    return torch.ops.aten.convolution_backward(
        gradient, x, weight, [len(weight)], *geometry, dilation, transposed, output_padding, groups, wanted
    )


def _channels_last(x: Tensor) -> Tensor:
    return x.contiguous(memory_format=torch.channels_last)


def _sizes(x: Tensor) -> tuple[int, int, int, int]:
    return len(x), x.shape[1], x.shape[3], GROUPS
