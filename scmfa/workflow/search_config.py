"""The `keypoints` and `layout` tables of a config."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field


class KeypointsConfig(BaseModel):
    """The recommender paper's search. `options` are the descriptor's keywords."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    descriptor: str = "surf"
    channels: tuple[str, ...] = ("ycbcr.y",)
    options: dict[str, Any] = {}
    words: int = Field(default=1000, ge=1, le=20_000)
    per_class: bool = True
    whiten: bool = True
    palette: int = Field(default=24, ge=1, le=1024)
    dominant: int = Field(default=8, ge=1)
    color_weight: float = Field(default=0.2, ge=0, le=1)


class LayoutConfig(BaseModel):
    """The MATLAB example's search, with a vocabulary tree of `branches` ** `levels` words.

    Its own small working `size` makes each pixel one block, and a JPEG is far quicker to read at that size.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    descriptor: str = "layout"
    channels: tuple[str, ...] = ()
    options: dict[str, Any] = {"block": 1}
    size: int = Field(default=60, ge=32, le=4000)
    levels: int = Field(default=1, ge=1)
    branches: int = Field(default=5000, ge=1)
    strongest: float = Field(default=0.8, gt=0, le=1)
    metric: Literal["cosine", "l1"] = "l1"
