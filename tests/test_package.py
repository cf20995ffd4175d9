"""The package as a Python user meets it."""

import inspect
import pickle
import pydoc
import re
from importlib.metadata import version

import pytest
import spacy

import spacy_c2f
from spacy_c2f.errors import with_keywords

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


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("--max-tokens is 0. Add --texts.", "`max_tokens` is 0. Add `texts`."),
        ("Use --method fast, or --ray local.", 'Use `method="fast"`, or `ray="local"`.'),
        (
            "The model's text 'no --way' needs --skip-bad",
            "The model's text 'no --way' needs `skip_bad`",
        ),
        ("Pass --paths.train FILE, not a--b.txt or dir/--c.", None),
    ],
)
def test_flags_become_keywords_but_not_in_the_users_text(message, expected):
    assert with_keywords(message) == (expected or message)


def test_a_training_config_gets_keywords_too(ruled, tmp_path):
    (tmp_path / "bad.jsonl").write_text('{"text": "KLM", "label": [[0, 9, "airline"]]}')
    corpus = spacy.registry.readers.get("spacy_c2f.Corpus.v1")(tmp_path / "bad.jsonl")
    with pytest.raises(spacy_c2f.C2FError, match="`skip_bad`"):
        corpus(ruled)
    with pytest.raises(spacy_c2f.C2FError, match="`shots` is 0"):
        ruled.add_pipe("c2f_refine").initialize(list, shots=0)
