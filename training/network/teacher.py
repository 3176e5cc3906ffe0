"""The optional teacher, whose description of each render the hidden layer learns to predict.

It is ResNet-18 with the ImageNet weights of Wightman, Touvron and Jégou, "ResNet strikes back" (2021), which timm
publishes under Apache-2.0. None of its weights ends up in a checkpoint.
"""

import torch
from torch import Tensor, nn

from network.model import local_mean

NAME = "timm/resnet18.a1_in1k"
SIZE = 64 + 2 * (64 + 128 + 256)  # channels of the first layer and of the six blocks after it


def download() -> nn.Module:
    """The pretrained ResNet, from the Hugging Face Hub or its cache."""
    import timm

    return timm.create_model(f"hf-hub:{NAME}", pretrained=True).to(torch.get_default_device())


class Teacher:
    """Gives whitened targets. The whitening is fitted on `pictures`, uint8 (n, rows, columns)."""

    def __init__(self, resnet: nn.Module, pictures: Tensor) -> None:
        self.resnet = resnet.eval().requires_grad_(False)
        described = torch.cat([self._described(batch) for batch in pictures.split(256)])
        variances, axes = torch.linalg.eigh(described.T.cov())
        self.centre = described.mean(0)
        self.whitening = axes / (variances.clamp(min=0) + 0.3 * variances.mean()).sqrt()
        self.whitening /= ((described - self.centre) @ self.whitening).std()

    def _described(self, pictures: Tensor) -> Tensor:
        """The square root of each channel's mean, after evening out the light."""
        resnet, grey = self.resnet, pictures[:, None] / 255
        x = ((grey / (local_mean(grey) + 0.01) * 0.42).clamp(0, 1) - 0.45) / 0.225
        with torch.autocast(x.device.type, torch.bfloat16, enabled=x.is_cuda):
            x = resnet.bn1(resnet.conv1(x.expand(-1, 3, -1, -1).contiguous(memory_format=torch.channels_last))).relu()
            means, x = [x.mean((2, 3))], resnet.maxpool(x)
            for block in (*resnet.layer1, *resnet.layer2, *resnet.layer3):
                x = block(x)
                means.append(x.mean((2, 3)))
        return torch.cat(means, 1).float().sqrt()

    def targets(self, pictures: Tensor) -> Tensor:
        """(n, SIZE) for uint8 (n, rows, columns)."""
        return (self._described(pictures) - self.centre) @ self.whitening
