"""Presets and configuration files."""

import tomllib
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from scmfa.dataset.text import UNLABELLED
from scmfa.encoders.block import Block
from scmfa.errors import UserError
from scmfa.features.picture import canonical_channel
from scmfa.learning.settings import Settings
from scmfa.networks.network import Network, portable_name

# The wheel carries the presets inside the package, and a checkout has them beside it.
_PACKAGE = Path(__file__).parent
PRESETS = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class BlockConfig(_Table):
    """One row of a preset: a feature, and how it is fused with the others."""

    descriptor: str
    channels: tuple[str, ...] = ()
    separate: bool = False
    mirror: bool = False
    options: dict[str, Any] = {}
    encoder: str = "fisher"
    encoding: dict[str, Any] = {}
    standardize: bool = False
    reduce: int | None = Field(None, ge=1)
    weight: float = Field(1.0, gt=0, allow_inf_nan=False)

    @property
    def layers(self) -> list[int]:
        return TypeAdapter(list[int]).validate_python(self.options.get("layers", []))

    def network(self) -> Network | None:
        """The network of a "backbone" row."""
        if self.descriptor != "backbone":
            return None
        options = {name: value for name, value in self.options.items() if name != "layers"}
        if "weights" not in options or options.keys() - {field.name for field in fields(Network)}:
            raise UserError("a backbone needs the option weights, and also takes layers, precision, resample and merge")
        return Network(**{"precision": "float32", "resample": "bicubic", **options})

    def blocks(self, engine: Literal["native", "reference"]) -> list[Block]:
        """The blocks of any other row."""
        if self.network():
            return []
        channels = tuple(canonical_channel(name) for name in self.channels)
        return [
            Block(self.descriptor, group, self.encoder, self.options, self.encoding, self.mirror, engine)
            for group in ([(name,) for name in channels] if self.separate and channels else [channels])
        ]


class KeypointsConfig(_Table):
    """The recommender paper's search. `options` are the descriptor's keywords."""

    descriptor: str = "surf"
    channels: tuple[str, ...] = ("ycbcr.y",)
    options: dict[str, Any] = {}
    words: int = Field(default=1000, ge=1, le=20_000)
    per_class: bool = True
    whiten: bool = True
    palette: int = Field(default=24, ge=1, le=1024)
    dominant: int = Field(default=8, ge=1)
    color_weight: float = Field(default=0.2, ge=0, le=1)


class LayoutConfig(_Table):
    """The MATLAB example's search, with a vocabulary tree of `branches` ** `levels` words.

    Its own small working `size` makes each pixel one block, and a JPEG is far quicker to read at that size.
    """

    descriptor: str = "layout"
    channels: tuple[str, ...] = ()
    options: dict[str, Any] = {"block": 1}
    size: int = Field(default=60, ge=32, le=4000)
    levels: int = Field(default=1, ge=1)
    branches: int = Field(default=5000, ge=1)
    strongest: float = Field(default=0.8, gt=0, le=1)
    metric: Literal["cosine", "l1"] = "l1"


class Config(_Table):
    """A preset or a TOML file: the features, and the settings of learning and search. It cannot be changed.

    Attributes
    ----------
    name : str
        That of the preset or the file.
    size, crop, seed, engine, vocabulary, unlabelled, names, new_painters, blocks, learning, keypoints, layout
        The keys of a config file, which docs/config.md lists.

    Examples
    --------
    >>> from scmfa import Config
    >>> Config.preset("paper").name
    'paper'
    >>> Config.preset().model_copy(update={"seed": 1}).seed
    1
    """

    name: str = "custom"
    size: int = Field(300, ge=32, le=4000)
    crop: Literal["auto", "none"] = "auto"
    seed: int = Field(0, ge=0, lt=2**31)
    engine: Literal["native", "reference"] = "native"
    vocabulary: Literal["shipped", "collection"] = "shipped"
    unlabelled: tuple[str, ...] = UNLABELLED
    names: bool = False
    new_painters: bool = False
    words: dict[str, list[str]] = {}
    blocks: tuple[BlockConfig, ...] = Field(min_length=1)
    learning: Settings = Settings()
    keypoints: KeypointsConfig = KeypointsConfig()
    layout: LayoutConfig = LayoutConfig()

    @property
    def settings(self) -> Settings:
        """`learning`, on this config's engine."""
        return replace(self.learning, engine="reference") if self.engine == "reference" else self.learning

    @property
    def reading(self) -> dict[str, Any]:
        """The keywords of `Collection.load` that this config sets. The others stay as the collection has them."""
        return {name: getattr(self, name) for name in ("unlabelled", "words") if name in self.model_fields_set}

    def portable(self) -> dict[str, Any]:
        """The config as a table that names no folder on this machine."""
        table = self.model_dump(mode="json")
        for options in (row["options"] for row in table["blocks"] if "weights" in row["options"]):
            options["weights"] = portable_name(options["weights"])
        return table

    @classmethod
    def preset(cls, name: str = "default") -> "Config":
        """One of the package's presets.

        Parameters
        ----------
        name : str
            As `--preset` takes it.

        Returns
        -------
        config : Config
            The preset.
        """
        return cls.from_table(_preset_table(name) | {"name": name}, f"The preset {name}")

    @classmethod
    def load(cls, path: str | Path) -> "Config":
        """A TOML file, laid over the preset that its `extends` key names, or over `default`.

        Parameters
        ----------
        path : str or Path
            The file.

        Returns
        -------
        config : Config
            Named after the file.
        """
        return cls.from_table(_extended(Path(path), "default") | {"name": Path(path).name}, str(path))

    @classmethod
    def from_table(cls, table: dict[str, Any], source: str) -> "Config":
        try:
            config = cls.model_validate(table)
            for row in config.blocks:
                row.layers  # noqa: B018 (it validates them)
                for block in row.blocks(config.engine):
                    block.check()
        except ValidationError as error:
            fault = error.errors()[0]
            key = ".".join(map(str, fault["loc"]))
            raise UserError(f"{source}, key {key}: {fault['msg']}. docs/config.md lists the keys.") from error
        except ValueError as error:
            raise UserError(f"{source}: {error}") from error
        return config


def _preset_table(name: Any) -> dict[str, Any]:
    names = sorted(path.stem for path in PRESETS.glob("*.toml"))
    if name not in names:
        raise UserError(f"There is no preset {name!r}. Choose one of: {', '.join(names)}.")
    return _extended(PRESETS / f"{name}.toml", None)


def _extended(path: Path, base: str | None) -> dict[str, Any]:
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise UserError(f"Cannot read the config {path}: {error}. It must be a TOML file in UTF-8.") from error
    base = table.pop("extends", base)
    merged = _preset_table(base) if base else {}
    for key, value in table.items():
        both_tables = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = merged[key] | value if both_tables else value
    if isinstance(merged.get("more_blocks"), list) and isinstance(merged.get("blocks"), list):
        merged["blocks"] = merged["blocks"] + merged.pop("more_blocks")
    return merged
