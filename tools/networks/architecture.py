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


class Attention(nn.Module):
    """Lets each cell consult every other, as a wrist must to know whose shoulder it hangs from."""

    HEADS, KEY = 4, 16

    def __init__(self, width: int) -> None:
        super().__init__()
        self.split = convolution(width, 2 * self.HEADS * self.KEY + width, relu=False)
        self.merge = convolution(width, width, relu=False)
        nn.init.zeros_(self.merge[1].weight)  # so that it can join a network that is trained

    def forward(self, features: Tensor) -> Tensor:
        _, width, rows, columns = features.shape
        cells = self.split(features).permute(0, 2, 3, 1)
        heads = cells.reshape(-1, rows * columns, self.HEADS, 2 * self.KEY + width // self.HEADS)
        query, key, value = heads.transpose(1, 2).split(
            [self.KEY, self.KEY, width // self.HEADS], 3
        )
        mixed = (query * self.KEY**-0.5 @ key.transpose(2, 3)).softmax(3) @ value
        mixed = mixed.transpose(1, 2).reshape(-1, rows, columns, width).permute(0, 3, 1, 2)
        return features + self.merge(mixed)


class Trunk(nn.Module):
    """BGR pixels from 0 to 255 in; features at strides 8 and 32 out."""

    def __init__(self, pretrained: bool, *, attends: bool = False) -> None:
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
        self.attention = Attention(WIDTH) if attends else nn.Identity()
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
        at16 = self.from16(at16) + functional.interpolate(self.from32(at32), None, 2.0)
        at16 = self.up16[1](self.attention(self.up16[0](at16)))
        at8 = self.up8(self.from8(at8) + functional.interpolate(at16, None, 2.0))
        return self.out(at8), at16


class PartNetwork(nn.Module):
    """One person's crop to the maps that `posewire.networks.parts` reads.

    `cells` (80, H/8, W/8): 2 x 2 logits for each joint and for the mask, then a vote's weight
    and its offset for each edge of the box. `facts` (19): logits of each joint's visibility,
    of there being a person, and of their facing the camera.
    """

    def __init__(self, size: tuple[int, int], pretrained: bool = False) -> None:
        super().__init__()
        full = size[1] > 128
        self.trunk = Trunk(pretrained, attends=full)
        # Which way a person faces decides left from right, and only the whole crop shows it.
        self.summary = nn.Sequential(
            convolution(128, 48),
            nn.Sequential(nn.AvgPool2d((size[1] // 32 - 3, size[0] // 32 - 2), 1), nn.Flatten()),
            nn.Linear(48 * 4 * 3, 256),
            nn.ReLU(),
        )
        self.facing = nn.Linear(256 + WIDTH, 1)
        self.context = nn.Linear(256, 128)
        self.facts = nn.Linear(256 + WIDTH, JOINTS + 1)
        self.cells = nn.Conv2d(WIDTH, 4 * (JOINTS + 1) + 8, 1)
        nn.init.normal_(self.cells.weight, std=0.01)

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        at8, at16, at32 = self.trunk.encode(pixels)
        summary = self.summary(at32)
        at8, at16 = self.trunk.decode(at8, at16, at32 + self.context(summary)[..., None, None])
        pooled = functional.adaptive_max_pool2d(at16, 1).flatten(1)
        whole = torch.cat([summary, pooled], 1)
        return self.cells(at8), torch.cat([self.facts(whole), self.facing(whole)], 1)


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
