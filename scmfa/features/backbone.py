"""Frozen pretrained vision transformers (DINOv2, SigLIP 2) as a descriptor of the whole picture."""

import hashlib
import os
import re
import threading
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from PIL import Image

from scmfa.errors import UserError
from scmfa.features.picture import Picture

# A model file names its weights, so a stranger's model could otherwise make us download anything.
_HUB_NAME = re.compile(r"(facebook/dinov2|google/siglip)[\w.-]*")
_FILES = ("config.json", "model.safetensors")
_COLOURS = {"dinov2": ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)), "siglip": ((0.5,) * 3, (0.5,) * 3)}
_loading = threading.Lock()
_passes: WeakKeyDictionary[Picture, dict[Any, tuple[np.ndarray, np.ndarray]]] = WeakKeyDictionary()


def backbone(
    picture: Picture, *, weights: str, layers: Sequence[int] = (), digest: str = "", device: str = "cpu"
) -> tuple[np.ndarray, np.ndarray]:
    """One descriptor (1, d) at the picture's centre: the network's pooled output, or statistics of its `layers`.

    A layer, counted from 1, gives the mean and the deviation of its patch tokens, and DINOv2's class token. Blocks
    that name the same weights share one pass through the network. With `digest`, other weights are refused.
    """
    with _loading:
        network = _network(weights, digest, device)
    passes = _passes.setdefault(picture, {})
    if network not in passes:
        passes[network] = _summarise(network, picture.rgb)
    pooled, by_layer = passes[network]
    if not isinstance(layers, list | tuple) or not all(layer in range(1, len(by_layer) + 1) for layer in layers):
        raise UserError(f"layers must be a list of numbers from 1 to {len(by_layer)} for {weights}, not {layers!r}.")
    descriptor = by_layer[np.array(layers, int) - 1].ravel() if layers else pooled
    return np.array([picture.rgb.shape[1::-1]], np.float32) / 2, descriptor[None]


def _summarise(network: Any, rgb: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pooled output (width,) and the statistics (layers, d).

    DINOv2 sees the picture at its working size and in its own aspect. SigLIP sees the square that it was trained on.
    """
    import torch

    config = network.config
    is_dino = config.model_type == "dinov2"
    fitted = [max(2, round(side / config.patch_size)) * config.patch_size for side in rgb.shape[1::-1]]
    width, height = fitted if is_dino else [config.image_size] * 2
    pixels = np.asarray(Image.fromarray(rgb).resize((width, height), Image.Resampling.BICUBIC))
    mean, deviation = _COLOURS["dinov2" if is_dino else "siglip"]
    inputs = torch.from_numpy((pixels / 255 - mean) / deviation).permute(2, 0, 1)[None]
    # Pictures run side by side on threads, one at a time each, so a vector never depends on its neighbours in a batch.
    torch.set_num_threads(1)
    with torch.inference_mode():
        output = network(inputs.to(network.device, network.dtype), output_hidden_states=True)
        tokens = torch.cat(output.hidden_states[1:]).float()
        tokens = torch.nn.functional.layer_norm(tokens, tokens.shape[-1:])
        first, patches = tokens[:, : int(is_dino)], tokens[:, int(is_dino) :]
        centre = patches.mean(1, keepdim=True)
        spread = (patches - centre).square_().mean(1, keepdim=True).sqrt()
        by_layer = torch.cat([first, centre, spread], 1).flatten(1)
        return output.pooler_output[0].float().cpu().numpy(), by_layer.cpu().numpy()


@cache
def weights_digest(weights: str) -> str:
    """The SHA-256 of a checkpoint, which a model records."""
    with (_folder(weights) / "model.safetensors").open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def _folder(weights: str) -> Path:
    """`weights` as a folder, or its last part under SCMFA_WEIGHTS, or else its download from Hugging Face."""
    try:
        import huggingface_hub
        import torch  # noqa: F401
        import transformers  # noqa: F401
    except ImportError as error:
        raise UserError("Pretrained backbones need torch. In scmfa's folder, run: pip install '.[deep]'") from error
    library = os.environ.get("SCMFA_WEIGHTS")
    for folder in [Path(weights).expanduser(), *([Path(library, Path(weights).name)] if library else [])]:
        if all((folder / name).is_file() for name in _FILES):
            return folder
    remedy = f"Put its {' and '.join(_FILES)} in a folder {Path(weights).name}, and set SCMFA_WEIGHTS to its parent."
    if not _HUB_NAME.fullmatch(weights):
        raise UserError(f"{weights!r} is neither a folder of weights nor a DINOv2 or SigLIP model's name. {remedy}")
    try:
        paths = [huggingface_hub.hf_hub_download(weights, name) for name in _FILES]
    except OSError as error:
        raise UserError(f"Cannot download {weights} from Hugging Face. {remedy}") from error
    return Path(paths[0]).parent


@cache
def _network(weights: str, digest: str, device: str) -> Any:
    folder = _folder(weights)
    import torch
    import transformers

    if digest and digest != weights_digest(weights):
        raise UserError(f"The weights in {folder} are not those that the model was trained with. Restore or retrain.")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    kind = transformers.PretrainedConfig.get_config_dict(folder)[0].get("model_type", "").removesuffix("_vision_model")
    if kind not in _COLOURS:
        raise UserError(f"{weights} is a {kind!r} model. Give a DINOv2 or a fixed-resolution SigLIP model.")
    architecture = transformers.Dinov2Model if kind == "dinov2" else transformers.SiglipVisionModel
    fast_bfloat16 = device == "cpu" and torch.cpu._is_avx512_bf16_supported()
    dtype = torch.bfloat16 if fast_bfloat16 else torch.float32
    network = architecture.from_pretrained(folder, use_safetensors=True, dtype=dtype).eval()
    for layer in network.modules():
        if isinstance(layer, torch.nn.Linear):
            # MKL multiplies by a column-major weight a quarter faster at these sizes.
            layer.weight.data = layer.weight.data.T.contiguous().T
    try:
        return network.to(device)
    except (AssertionError, RuntimeError) as error:
        cause = str(error).splitlines()[0][:100]
        raise UserError(f"Cannot use the device {device!r} ({cause}). Use --device cpu.") from error
