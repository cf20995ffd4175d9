"""Rasa's training data, in each form that its manual and its parser allow."""

import pytest

IVO = [("Ivo left", [("Ivo", "PER")])]
INTENT = "nlu:\n- intent: go\n  examples:"


def block(*lines):
    return f"{INTENT} |\n" + "".join(f"    {line}\n" for line in lines)


@pytest.mark.parametrize(
    "mark",
    [
        "(PER:Ivo [senior])",
        '("PER")',
        '{"role": "from", "entity": "PER", "value": "a} (b)"}',
        '{"entity": "P\\u0045R"}',
        '[{"entity": "PER"}]',
        '[{"entity": "PER", "role": "from"}, {"entity": "PER", "role": "to"}]',
    ],
)
def test_each_form_of_a_mark_gives_its_label_alone(mark, save, marks):
    assert marks(save("a.yml", block(f"- [Ivo]{mark} left"))) == IVO


@pytest.mark.parametrize(
    "content",
    [
        block("-[Ivo](PER) left", "", "# - [Eva](PER) left"),
        block("- [Ivo](PER) left") + "- intent: none\n  examples: |\n",
        block("- [Ivo](PER) left") + "- regex: code\n  examples: |\n    - [a-z](b)\n",
        f"{INTENT} >\n    - [Ivo](PER) left\n- intent: none\n",
        f"{INTENT}\n  - metadata: {{a: b}}\n    text: |\n      [Ivo](PER) left\n",
        f"{INTENT}\n  -\n    text: '[Ivo](PER) left'\n",
        "stories:\n- story: a\n  steps:\n  - user: |\n      [Ivo](PER) left\n  - user: Eva left\n",
    ],
    ids=["comment", "empty", "regex", "folded", "metadata", "text below", "story"],
)
def test_each_layout_of_examples_is_read(content, save, marks):
    assert marks(save("a.yml", content)) == IVO


def test_braces_and_brackets_that_mark_nothing_stay_text(save, marks):
    texts = ['/go{"name": "Eva"}', "take x[0][1]"]
    path = save("a.yml", block("- [Ivo](PER) left", *(f"- {text}" for text in texts)))
    assert marks(path) == IVO + [(text, []) for text in texts]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (block('- [Ivo][{"entity": "A"}, {"entity": "B"}]'), "example 1: 'Ivo' (0, 3, A) overlaps"),
        (block("- [Ivo]{'entity': 'A'}"), "with straight double quotes"),
        (block('- [Ivo]{"role": "A"}'), "not JSON with a label"),
        (block("- [Eva](A)", '- [Ivo] {"entity": "A"}'), "example 2: '[Ivo] {"),
        (block('- [Ivo][{"entity": "A"} left'), "is not a whole mark"),
        (f"{INTENT} >\n    - [Ivo](A)\n    - [Eva](A)\n", "line 3: the examples are not a block"),
        (f"{INTENT}\n    - [Ivo](A)\n", "Write examples: |"),
        ("nlu:\n- intent: go\n  example: |\n    - [Ivo](A)\n", "Give it the key examples"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_mark_that_would_be_lost_is_refused(content, message, save, refusal):
    assert message in refusal(save("a.yml", content))


def test_markdown_leaves_out_comments_and_other_sections(save, marks, notes, refusal):
    content = "<!--\n- [Eva](A)\n-->\n## intent:go\n* [Ivo](PER) left <!-- ok -->\n"
    path = save("a.md", content + "## lookup:names\ndata/names.txt\n")
    assert marks(path) == IVO
    assert "left out 1 synonym, regex or lookup line" in notes(path)
    assert "line 7: '- [Max](A)' is in no intent" in refusal(
        save("a.md", content + "## story\n- [Max](A)\n")
    )


@pytest.mark.parametrize("key", ["common_examples", "entity_examples"])
def test_json_counts_its_synonyms(key, save, marks, notes):
    span = {"start": 0, "end": 3, "entity": "PER", "value": "Ivo Brandt"}
    data = {key: [{"text": "Ivo left", "entities": [span]}], "entity_synonyms": [{"value": "a"}]}
    path = save("a.json", [{"rasa_nlu_data": data}])
    assert marks(path) == IVO
    assert "left out 1 synonym" in notes(path)
