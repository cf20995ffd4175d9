"""A label has one spelling in the examples, the label file, the test data and the pipeline."""

import pytest
import spacy

from spacy_c2f import C2FError, evaluate, refine
from spacy_c2f.tools.mine import check_names


def marked(label, name="Aldan Air"):
    return f"{name} flew", {"entities": [(0, len(name), label)]}


@pytest.mark.parametrize(
    ("examples", "labels", "message"),
    [
        (["retail bank", "retail_bank"], {}, "'retail_bank' differs .* 'retail bank'"),
        (
            ["airline"],
            {"Airline": {"parents": ["ORG"]}},
            r"'airline' .* 'Airline' \(the label file",
        ),
        (["airline"], {"Air-line": {"parents": []}}, r"'airline' .* 'Air-line' \(the label file"),
        (["airline", "airline."], {}, r"'airline\.' differs .* 'airline'"),
        (["airline", "“airline”,"], {}, "differs .* punctuation from 'airline'"),
        (["airline", "Org"], {}, r"'Org' .* 'ORG' \(the pipeline"),
        (["org"], {"org": {"parents": []}}, r"'org' .* 'ORG' \(the pipeline"),
    ],
)
def test_a_fit_refuses_a_second_spelling(examples, labels, message, ruled, own_models):
    pairs = [marked(label, f"Aldan{number} Air") for number, label in enumerate(examples)]
    with pytest.raises(C2FError, match=message):
        refine(ruled, pairs, labels={"labels": labels}, **own_models)
    assert ruled.pipe_names == ["entity_ruler"]


def test_a_mined_class_cannot_take_a_second_spelling(ruled):
    with pytest.raises(C2FError, match=r"'Org' .* 'ORG' \(the pipeline"):
        check_names(ruled, {"mined-1": "Org"}, ["mined-1"])


def test_test_data_is_scored_in_the_pipelines_spelling(ruled):
    result = evaluate(ruled, [marked("org")])
    assert result.fine.per_label["ORG"].f1 == pytest.approx(1)
    assert result.notes == ["Took the label 'org' for the pipeline's 'ORG'."]


def test_a_pipeline_that_has_two_spellings_keeps_them_apart():
    nlp = spacy.blank("en")
    patterns = [{"label": "ORG", "pattern": "KLM"}, {"label": "org", "pattern": "UBS"}]
    nlp.add_pipe("entity_ruler").add_patterns(patterns)
    assert evaluate(nlp, [marked("ORG", "KLM")]).fine.micro_f1 == pytest.approx(1)
