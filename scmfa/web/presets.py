"""The presets as a curator is offered them: what each gives, what it downloads, and about how long it takes."""

from typing import Any

from scmfa.config import Config
from scmfa.networks.checkpoint import missing_bytes

# A title, a description, and the seconds that one core of a recent laptop takes to learn from one image.
OFFERED = {
    "default": ("Quick", "Learns from brushwork and colour. It needs no download, and cannot search by words.", 0.03),
    "deep": ("Thorough", "Adds a network that has seen many pictures. More accurate, and searches by words.", 0.35),
    "best": ("Most accurate", "Adds a larger network, which is slower. It searches by words too.", 1.2),
}
_LEAST_SECONDS = 15


def offered_presets(images: int, jobs: int, own: Config | None = None) -> list[dict[str, Any]]:
    """The user's `own` config comes first. `seconds` is for a first training, without the download."""
    offers = []
    for name in dict.fromkeys([own.name, *OFFERED] if own else OFFERED):
        config = own if own and own.name == name else Config.preset(name)
        title, description, pace = OFFERED.get(name, (name, "Your own settings.", 0))
        offer = {"name": name, "title": title, "description": description, "words": reads_words(config)}
        seconds = round(_LEAST_SECONDS + images * pace / jobs) if pace else None
        offers.append(offer | {"download_bytes": download_bytes(config), "seconds": seconds})
    return offers


def download_bytes(config: Config) -> int:
    """How much of the config's networks is not on this machine yet."""
    return sum(map(missing_bytes, {network.weights for block in config.blocks if (network := block.network())}))


def reads_words(config: Config) -> bool:
    networks = (block.network() for block in config.blocks if not block.layers)
    return any(network and "siglip2" in network.weights.lower() for network in networks)
