"""The pretrained ResNet-18 weights: downloaded once by name, or read from a folder."""

import hashlib
from pathlib import Path

from safetensors.numpy import load

from anylight.arrays import Array
from anylight.errors import SetupError

REPOSITORY = "timm/resnet18.a1_in1k"
FILE = "model.safetensors"
SHA256 = "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612"
REMEDY = (
    f"Download https://huggingface.co/{REPOSITORY}/resolve/main/{FILE} (47 MB) into a folder, "
    "and name that folder with --model or ANYLIGHT_MODEL."
)


def locate(folder: Path | None) -> Path:
    """The weights file in `folder` or, without one, in the Hugging Face cache, downloaded if need be."""
    if folder:
        if not (folder / FILE).is_file():
            raise SetupError(f"There is no {FILE} in {folder}. {REMEDY}")
        return folder / FILE
    import huggingface_hub as hub  # slow to import

    if isinstance(cached := hub.try_to_load_from_cache(REPOSITORY, FILE), str):
        return Path(cached)
    try:
        return Path(hub.hf_hub_download(REPOSITORY, FILE))
    except Exception as error:  # the hub raises its own errors, httpx's and the system's
        raise SetupError(f"The model could not be downloaded ({type(error).__name__}). {REMEDY}") from error


def read(folder: Path | None) -> dict[str, Array]:
    path = locate(folder)
    data = path.read_bytes()
    if hashlib.sha256(data).hexdigest() != SHA256:
        raise SetupError(f"{path} is damaged or another model: its checksum is wrong. Delete it. {REMEDY}")
    return load(data)
