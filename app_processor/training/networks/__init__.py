"""Network architectures. They are independent of the algorithm that trains them."""

from tickguard.app_processor.training.networks.base import Network
from tickguard.app_processor.training.networks.dit import ChunkDit
from tickguard.app_processor.training.networks.mlp import ChunkMlp
from tickguard.app_processor.training.networks.unet import ChunkUnet

NETWORKS: dict[str, type[Network]] = {"mlp": ChunkMlp, "unet": ChunkUnet, "dit": ChunkDit}
