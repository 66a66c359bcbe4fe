"""The reference engine: the same stages as thin calls to VLFeat and scikit-image."""

from collections.abc import Callable
from importlib import import_module

import numpy as np

from scmfa.encoders.fisher import Fisher
from scmfa.encoders.mixture import Mixture
from scmfa.errors import UserError


def check_installed() -> None:
    pass


DESCRIPTORS = {}


class ReferenceFisher(Fisher):
    pass
