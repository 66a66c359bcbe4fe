"""Frozen pretrained vision transformers (DINOv2, SigLIP 2) as a descriptor of the whole picture."""

import hashlib
import os
import re
import threading
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from scmfa.errors import UserError
from scmfa.features.picture import Picture

# A model file names its weights, so a stranger's model could otherwise make us download anything.
_HUB_NAME = re.compile(r"(facebook/dinov2|google/siglip)[\w.-]*")
_FILES = ("config.json", "model.safetensors")
_COLOURS = {"dinov2": ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)), "siglip": ((0.5,) * 3, (0.5,) * 3)}
_loading = threading.Lock()


def backbone(
    picture: Picture, *, weights: str, side: int = 0, depth: int = 12, digest: str = "", device: str = "cpu"
) -> tuple[np.ndarray, np.ndarray]:
    """One descriptor (1, d) at the picture's centre: statistics of the tokens of the first `depth` layers.

    DINOv2 sees the picture in its own aspect with a long side of `side` pixels, by default the working size. SigLIP
    sees the square that it was trained on. With `digest`, other weights under the same name are refused.
    """
    with _loading:
        network = _network(weights, depth, digest, device)
    import torch

    config, (height, width) = network.config, picture.rgb.shape[:2]
    is_dino = config.model_type == "dinov2"
    patches = np.array([width, height]) * (side / max(width, height) if side else 1) / config.patch_size
    shape = np.rint(patches).clip(min=2).astype(int) * config.patch_size if is_dino else [config.image_size] * 2
    pixels = np.asarray(Image.fromarray(picture.rgb).resize((int(shape[0]), int(shape[1])), Image.Resampling.BICUBIC))
    mean, deviation = _COLOURS["dinov2" if is_dino else "siglip"]
    inputs = torch.from_numpy((pixels / 255 - mean) / deviation).permute(2, 0, 1)[None]
    # Pictures run side by side on threads, one at a time each, so a vector never depends on its neighbours in a batch.
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    with torch.inference_mode():
        output = network(inputs.to(network.device, network.dtype), output_hidden_states=True)
        statistics = [output.pooler_output[0].float()]
        for layer in output.hidden_states[2::2]:
            tokens = torch.nn.functional.layer_norm(layer[0, int(is_dino) :].float(), layer.shape[-1:])
            statistics += [tokens.mean(0), tokens.std(0)]
    torch.set_num_threads(threads)
    return np.array([[width / 2, height / 2]], np.float32), torch.cat(statistics).cpu().numpy()[None]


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
def _network(weights: str, depth: int, digest: str, device: str) -> Any:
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
    layers = next(module for module in network.modules() if isinstance(module, torch.nn.ModuleList))
    del layers[depth:]
    for layer in network.modules():
        if isinstance(layer, torch.nn.Linear):
            # MKL multiplies by a column-major weight a quarter faster at these sizes.
            layer.weight.data = layer.weight.data.T.contiguous().T
    try:
        return network.to(device)
    except (AssertionError, RuntimeError) as error:
        cause = str(error).splitlines()[0][:100]
        raise UserError(f"Cannot use the device {device!r} ({cause}). Use --device cpu.") from error
