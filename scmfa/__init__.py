"""Attribute, recommend and map paintings. Names load on first use, so importing the package is instant."""

from importlib import import_module
from typing import Any

_HOMES = {
    "dense_sift": "features.sift",
    "daisy": "features.daisy",
    "fisher_vector": "encoders.fisher",
    "FisherEncoder": "encoders.transformers",
    "BagOfFeatures": "encoders.bag",
    "MarginalFisherAnalysis": "learning.transformers",
    "CompleteKernelMFA": "learning.transformers",
    "DiscriminativeDictionary": "learning.transformers",
    "SCMFAClassifier": "learning.estimators",
    "PresetEncoder": "embedding.estimator",
    "preset_pipeline": "embedding.estimator",
    "Collection": "dataset.collection",
    "check": "dataset.check",
    "Painting": "canvas.reader",
    "Model": "attribution.model",
    "ImageIndex": "search.image_index",
    "Config": "config",
    "Workspace": "storage.workspace",
    "train": "attribution.train",
    "evaluate": "attribution.evaluate",
    "attribute": "attribution.ask",
    "claim_page": "attribution.claim_page",
    "predict_unlabelled": "attribution.suggest",
    "audit": "attribution.audit",
    "embed": "attribution.embed",
    "analyze_influence": "maps.influence",
    "search_text": "search.words",
    "evaluate_retrieval": "search.evaluate",
    "write_influence": "maps.files",
    "write_report": "web.site",
    "Corrections": "curation.corrections",
    "Shortlists": "curation.shortlists",
    "catch_up": "web.catch_up",
    "serve": "web.server.running",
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
