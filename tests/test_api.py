"""Every export is documented, its examples run, and the API reference is what the docstrings say."""

import doctest
import runpy
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

import scmfa
from scmfa.features.registry import DESCRIPTORS

reference = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[1] / "docs" / "make_api.py")))
DOCUMENTED = dict(reference.documented())


@pytest.fixture(scope="module")
def folder(paintings, tmp_path_factory):
    """The examples share it, so that each image is encoded once."""
    return shutil.copytree(paintings.parent, tmp_path_factory.mktemp("examples") / "paintings").parent


@pytest.mark.parametrize("name", scmfa.__all__)
def test_the_examples_run(name, folder, monkeypatch):
    if name == "search_text":
        pytest.importorskip("transformers", reason="it downloads a network, as only the full checks do")
    monkeypatch.chdir(folder)
    monkeypatch.delenv("SCMFA_DATA", raising=False)
    monkeypatch.delenv("SCMFA_WORKSPACE", raising=False)
    monkeypatch.setattr("scmfa.features.registry.DESCRIPTORS", dict(DESCRIPTORS))
    examples = doctest.DocTestParser().get_doctest(reference.sections(DOCUMENTED[name])["Examples"], {}, name, None, 0)
    failed, attempted = doctest.DocTestRunner(verbose=False).run(examples)
    assert attempted and not failed


@pytest.mark.parametrize("name", DOCUMENTED)
def test_the_docstring_has_its_sections_and_names_every_parameter(name):
    subject = DOCUMENTED[name]
    sections = reference.sections(subject)
    if isinstance(subject, type):
        assert "Attributes" in sections
        if "Parameters" not in sections:  # its users do not call the constructor
            return
    elif subject.__annotations__["return"] is not None and not name.endswith(".fit"):
        assert "Returns" in sections
    listed = {each.lstrip("*") for names, *_ in reference.entries(sections.get("Parameters", "")) for each in names}
    taken = {parameter.name for parameter in reference.parameters(subject)}
    if name == "CompleteKernelMFA":
        assert taken == set(scmfa.SCMFAClassifier().get_params())
    else:
        assert listed == taken


def test_the_reference_is_up_to_date():
    assert reference.PAGE.read_text(encoding="utf-8") == reference.page(), "Run: python docs/make_api.py"
