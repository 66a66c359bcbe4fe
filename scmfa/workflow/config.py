"""Presets and configuration files."""

import tomllib
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from scmfa.dataset.text import UNLABELLED
from scmfa.encoders.block import Block
from scmfa.errors import UserError
from scmfa.features.picture import canonical_channel
from scmfa.learning.settings import Settings
from scmfa.workflow.search_config import KeypointsConfig, LayoutConfig

# The wheel carries the presets inside the package, and a checkout has them beside it.
_PACKAGE = Path(__file__).parents[1]
PRESETS = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"


class BlockConfig(BaseModel):
    """One row of a preset: a feature, and how it is fused with the others."""

    model_config = ConfigDict(frozen=True, extra="forbid")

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

    def blocks(self, engine: Literal["native", "reference"]) -> list[Block]:
        channels = tuple(canonical_channel(name) for name in self.channels)
        return [
            Block(self.descriptor, group, self.encoder, self.options, self.encoding, self.mirror, engine)
            for group in ([(name,) for name in channels] if self.separate and channels else [channels])
        ]


class Config(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str = "custom"
    size: int = Field(300, ge=32, le=4000)
    seed: int = Field(0, ge=0, lt=2**31)
    engine: Literal["native", "reference"] = "native"
    vocabulary: Literal["shipped", "collection"] = "shipped"
    unlabelled: tuple[str, ...] = UNLABELLED
    blocks: tuple[BlockConfig, ...] = Field(min_length=1)
    learning: Settings = Settings()
    keypoints: KeypointsConfig = KeypointsConfig()
    layout: LayoutConfig = LayoutConfig()

    @classmethod
    def preset(cls, name: str = "default") -> "Config":
        return cls.from_table(_preset_table(name) | {"name": name}, f"The preset {name}")

    @classmethod
    def load(cls, path: str | Path) -> "Config":
        """A TOML file, laid over the preset that its `extends` key names, or over `default`."""
        return cls.from_table(_extended(Path(path), "default") | {"name": Path(path).name}, str(path))

    @classmethod
    def from_table(cls, table: dict[str, Any], source: str) -> "Config":
        try:
            config = cls.model_validate(table)
            for row in config.blocks:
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
