"""The part network and the person detector: one trunk design, two heads."""

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

BACKBONE = "mobilenetv4_conv_small.e2400_r224_in1k"
JOINTS = 17
WIDTH = 96


def convolution(inputs: int, outputs: int, kernel: int = 1, *, relu: bool = True) -> nn.Sequential:
    """Convolution and batch norm; depthwise unless the kernel is 1."""
    groups = 1 if kernel == 1 else inputs
    layer = nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, groups=groups, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU() if relu else nn.Identity())


class Bottleneck(nn.Module):
    """An inverted residual whose spatial filter runs on the narrow side, where it is cheap."""

    def __init__(self, width: int, expanded: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            convolution(width, width, 5, relu=False),
            convolution(width, expanded),
            convolution(expanded, width, relu=False),
        )

    def forward(self, features: Tensor) -> Tensor:
        return features + self.body(features)


class Trunk(nn.Module):
    """BGR pixels from 0 to 255 in; features at strides 8 and 32 out."""

    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        backbone = timm.create_model(BACKBONE, pretrained=pretrained)
        blocks = backbone.blocks
        backbone.conv_stem.weight.data = backbone.conv_stem.weight.data.flip(1)  # RGB to BGR
        self.stem = nn.Sequential(backbone.conv_stem, backbone.bn1, blocks[0])
        self.stem.requires_grad_(False)  # generic filters, and the costliest to differentiate
        self.down = nn.ModuleList(blocks[1:4])
        self.from32 = convolution(128, WIDTH, relu=False)
        self.from16 = convolution(96, WIDTH, relu=False)
        self.from8 = convolution(64, WIDTH, relu=False)
        self.up16 = nn.Sequential(Bottleneck(WIDTH, 256), Bottleneck(WIDTH, 256))
        self.up8 = Bottleneck(WIDTH, 128)
        self.out = nn.Sequential(
            convolution(WIDTH, WIDTH, 3, relu=False), convolution(WIDTH, WIDTH)
        )

    def train(self, mode: bool = True) -> "Trunk":
        super().train(mode)
        self.stem.eval()
        return self

    def encode(self, pixels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        at8 = self.down[0](self.stem((pixels - 114.0) * (1 / 58)))
        at16 = self.down[1](at8)
        return at8, at16, self.down[2](at16)

    def decode(self, at8: Tensor, at16: Tensor, at32: Tensor) -> tuple[Tensor, Tensor]:
        at16 = self.up16(self.from16(at16) + functional.interpolate(self.from32(at32), None, 2.0))
        at8 = self.up8(self.from8(at8) + functional.interpolate(at16, None, 2.0))
        return self.out(at8), at16


class PartNetwork(nn.Module):
    """One person's crop, 128 high and 96 wide, to the maps that `posewire.networks.parts` reads.

    `cells` (80, 16, 12): 2 x 2 logits for each joint and for the mask, then a vote's weight
    and its offset for each edge of the box. `facts` (18): logits of each joint's visibility,
    then of there being a person.
    """

    def __init__(self, pretrained: bool = False) -> None:
        super().__init__()
        self.trunk = Trunk(pretrained)
        # Which way a person faces decides left from right, and only the whole crop shows it.
        self.summary = nn.Sequential(
            convolution(128, 48), nn.Flatten(), nn.Linear(48 * 4 * 3, 256), nn.ReLU()
        )
        self.context = nn.Linear(256, 128)
        self.facts = nn.Linear(256 + WIDTH, JOINTS + 1)
        self.cells = nn.Conv2d(WIDTH, 4 * (JOINTS + 1) + 8, 1)
        nn.init.normal_(self.cells.weight, std=0.01)

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        at8, at16, at32 = self.trunk.encode(pixels)
        summary = self.summary(at32)
        at8, at16 = self.trunk.decode(at8, at16, at32 + self.context(summary)[..., None, None])
        pooled = functional.adaptive_max_pool2d(at16, 1).flatten(1)
        return self.cells(at8), self.facts(torch.cat([summary, pooled], 1))


class Detector(nn.Module):
    """A frame whose sides are multiples of 32 to (5, H/8, W/8): a person's logit, and their box."""

    def __init__(self, pretrained: bool = False) -> None:
        super().__init__()
        self.trunk = Trunk(pretrained)
        self.cells = nn.Conv2d(WIDTH, 5, 1)
        nn.init.normal_(self.cells.weight, std=0.01)
        self.cells.bias.data = torch.tensor([-4.0, 0, 0, 0, 0.7])

    def forward(self, pixels: Tensor) -> Tensor:
        return self.cells(self.trunk.decode(*self.trunk.encode(pixels))[0])
