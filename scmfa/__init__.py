"""Attribute, recommend and map paintings. Names load on first use, so importing the package is instant."""

from importlib import import_module
from typing import Any

_HOMES = {
    "dense_sift": "features.sift",
    "daisy": "features.daisy",
    "fisher_vector": "encoders.fisher",
    "FisherEncoder": "encoders.transformers",
    "BagOfFeatures": "encoders.bag",
    "MarginalFisherAnalysis": "learning.estimators",
    "CompleteKernelMFA": "learning.estimators",
    "DiscriminativeDictionary": "learning.estimators",
    "SCMFAClassifier": "learning.estimators",
    "Collection": "dataset.collection",
    "Model": "workflow.model",
    "ImageIndex": "workflow.image_index",
    "Config": "workflow.config",
    "Workspace": "workflow.workspace",
    "train": "workflow.train",
    "evaluate": "workflow.evaluate",
    "audit": "workflow.audit",
    "analyze_influence": "workflow.influence",
    "evaluate_retrieval": "workflow.retrieval_scores",
    "write_influence": "report.influence_files",
    "write_report": "report.site",
    "register_descriptor": "features.registry",
    "UserError": "errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'scmfa' has no attribute {name!r}")
    return getattr(import_module(f"scmfa.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
