"""The package as a Python user meets it."""

import inspect
import pickle
import pydoc
import re
from importlib.metadata import version

import pytest
import spacy

import spacy_c2f
from spacy_c2f.errors import as_command, option

FUNCTIONS = [name for name in spacy_c2f.__all__ if name.islower()]


def test_it_has_a_version():
    assert spacy_c2f.__version__ == version("spacy-c2f")


def test_completion_and_help_show_every_public_name():
    assert {*spacy_c2f.__all__, "__version__"} == set(dir(spacy_c2f))
    page = pydoc.plain(pydoc.render_doc(spacy_c2f))
    assert [name for name in spacy_c2f.__all__ if f" {name}(" not in page] == []
    assert "max_mentions: int = 10000" in page


@pytest.mark.parametrize("name", sorted(set(FUNCTIONS) - {"annotate"}))
def test_a_function_documents_its_arguments(name):
    function = getattr(spacy_c2f, name)
    lines = re.findall(r"^    ([\w, ]+): ", inspect.getdoc(function), re.MULTILINE)
    assert set(", ".join(lines).split(", ")) == set(inspect.signature(function).parameters)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_can_be_sent_to_another_process(name):
    assert pickle.loads(pickle.dumps(getattr(spacy_c2f, name))) is getattr(spacy_c2f, name)


def test_an_option_is_a_flag_only_while_a_command_runs():
    with as_command():
        assert (option("max_tokens"), option("method", "fast")) == ("--max-tokens", "--method fast")
    assert (option("max_tokens"), option("method", "fast")) == ("`max_tokens`", '`method="fast"`')


def test_a_training_config_gets_keywords_too(ruled, tmp_path):
    (tmp_path / "bad.jsonl").write_text('{"text": "KLM", "label": [[0, 9, "airline"]]}')
    corpus = spacy.registry.readers.get("spacy_c2f.Corpus.v1")(tmp_path / "bad.jsonl")
    with pytest.raises(spacy_c2f.C2FError, match="`skip_bad`"):
        corpus(ruled)
    with pytest.raises(spacy_c2f.C2FError, match="`shots` is 0"):
        ruled.add_pipe("c2f_refine").initialize(list, shots=0)
