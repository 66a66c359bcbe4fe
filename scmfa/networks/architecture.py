"""What a checkpoint's config.json says about a tower."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from scmfa.errors import UserError

SUPPORTED = "Give a DINOv2 or a fixed-resolution SigLIP model."
_GELUS = ("gelu", "gelu_pytorch_tanh")
# A published config leaves out whatever equals transformers' defaults.
_SHARED = {"hidden_size": 768, "num_hidden_layers": 12, "num_attention_heads": 12, "layer_norm_eps": 1e-6}
_DEFAULTS: dict[str, dict[str, Any]] = {
    "dinov2": _SHARED | {"image_size": 224, "patch_size": 14, "hidden_act": "gelu"},
    "siglip": _SHARED | {"image_size": 224, "patch_size": 16, "hidden_act": "gelu_pytorch_tanh"},
}


class Architecture(NamedTuple):
    """One transformer. `kind` is "dinov2" or "siglip", and `side` and `patch` are in pixels."""

    kind: str
    width: int
    layers: int
    heads: int
    epsilon: float
    side: int
    patch: int
    exact_gelu: bool
    swiglu: bool
    qkv_bias: bool


def read_architectures(path: Path, name: str) -> dict[str, Architecture]:
    """The towers, "image" and perhaps "text", that the config at `path` describes. Other networks are refused."""
    try:
        config = json.loads(path.read_bytes())
        kind = config.get("model_type", "").removesuffix("_vision_model")
        if kind not in _DEFAULTS:
            raise UserError(f"{name} is a {kind!r} model. {SUPPORTED}")
        both = config["model_type"] == "siglip"
        towers = (
            {"image": config.get("vision_config"), "text": config.get("text_config")} if both else {"image": config}
        )
        return {tower: _architecture(name, kind, _DEFAULTS[kind] | (given or {})) for tower, given in towers.items()}
    except UserError:
        raise
    except (OSError, ValueError, AttributeError, TypeError) as error:
        raise UserError(f"{path} is not a network's config. Delete it, and download it again.") from error


def _architecture(name: str, kind: str, config: dict[str, Any]) -> Architecture:
    if config["hidden_act"] not in _GELUS:
        raise UserError(f"{name} has the activation {config['hidden_act']!r}, not GELU. {SUPPORTED}")
    return Architecture(
        kind,
        width=int(config["hidden_size"]),
        layers=int(config["num_hidden_layers"]),
        heads=int(config["num_attention_heads"]),
        epsilon=float(config["layer_norm_eps"]),
        side=int(config["image_size"]),
        patch=int(config["patch_size"]),
        exact_gelu=config["hidden_act"] == "gelu",
        swiglu=config.get("use_swiglu_ffn", False),
        qkv_bias=config.get("qkv_bias", True),
    )
