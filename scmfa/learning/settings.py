"""Every learning parameter: the [learning] table of a preset, and the keywords of the estimators."""

from dataclasses import KW_ONLY, dataclass, fields
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from scmfa.errors import UserError

Features = Literal["complete", "regular", "irregular"]
Count = Annotated[int, Field(ge=1)]
Share = Annotated[float, Field(ge=0, le=1)]
Weight = Annotated[float, Field(ge=0)]


@dataclass
class Settings:
    """docs/learning.md gives each parameter's part in the method. The paper's symbols are in the comments."""

    __pydantic_config__ = ConfigDict(extra="forbid", allow_inf_nan=False)

    features: Features = "complete"
    _: KW_ONLY
    ridge: Annotated[float, Field(ge=1e-8)] | Literal["auto"] = "auto"
    deflation: Share = 0.0
    intrinsic_neighbors: Count = 5  # k1
    penalty_pairs: Count = 100  # k2
    principal_components: Count = 128
    regular_dimensions: Count = 27
    irregular_dimensions: Count = 256
    atoms_per_class: Annotated[int, Field(ge=0)] = 4
    sparsity: Weight = 0.1  # lambda
    discrimination: Weight = 0.1  # alpha
    balance: Share = 0.9  # beta
    anchor: Weight = 30.0
    dictionary_iterations: Count = 2
    coverage: Annotated[float, Field(ge=0.01, le=1)] = 0.9
    block_size: Count = 512
    epochs: Count = 3
    engine: Literal["native", "reference"] = "native"


def checked_settings(parameters: dict[str, Any]) -> Settings:
    """Those of an estimator's `parameters` that are settings, validated."""
    names = {field.name for field in fields(Settings)}
    try:
        return _VALIDATOR.validate_python({name: value for name, value in parameters.items() if name in names})
    except ValidationError as error:
        fault = error.errors()[0]
        raise UserError(f"{fault['loc'][0]}={fault['input']!r}: {fault['msg']}.") from error


_VALIDATOR = TypeAdapter(Settings)
