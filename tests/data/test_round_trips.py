"""Random documents read back from each format, and damaged files give a result or a message.

Set C2F_FUZZ_EXAMPLES to run more examples, with a new seed each time.
"""

import json
import os

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from benchmarks.sample_files import LABELS, NAME_WRITERS, TAG_NAMES, WRITERS, Document, write
from spacy_c2f.data.annotations import ReadOptions, read_annotations
from spacy_c2f.data.docs import make_example
from spacy_c2f.data.records import Record
from spacy_c2f.errors import C2FError

LONG_RUN = int(os.environ.get("C2F_FUZZ_EXAMPLES", 0))
seeded = settings(
    max_examples=LONG_RUN or 4,
    derandomize=not LONG_RUN,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)

WORDS = ["the", "Zoë", "🙂", "𝒳", "#", "#1", ",", ";", '"', "(", ")", "[", "]", "O", "n't", "3.5"]
WORDS += ["_", "*", "a=b", "|", "1", "-"]
NOISE = [*'"\t\n\r []{}(),;:|#=-_*\\019O\0\ufeff🙂', "", "\n\n", "B-", "1-1.1\t", "9" * 12, "```"]
VALUES = [None, True, -1, 0, 3, 2.5, 10**30, "", " ", "x", "\ud83d", [], [[]], [1], ["O"], [{}], {}]
SAMPLE = [
    Document(["Ivo", "Brandt", "met", "Zoë", "🙂"], [(0, 2, "ORG"), (3, 4, "NO")]),
    Document(["It", "rained", ",", "#1"], []),
    Document(["🙂", "Halden", "won"], [(1, 2, "città")]),
]
NAMES = [Document(["Ivo", "Brandt"], [(0, 2, "ORG")]), Document(["Zoë"], [(0, 1, "NO")])]

words = st.lists(st.sampled_from(WORDS), max_size=2)
pieces = st.lists(st.tuples(words, words, st.sampled_from(LABELS)), max_size=4)


def to_documents(drawn, may_touch):
    """Each entity has a word that is unique in its text, so that a sheet can name it."""
    documents = []
    for number, own in enumerate(drawn):
        tokens, spans = [], []
        for before, tail, label in own:
            tokens += before or ([] if may_touch else ["and"])
            spans.append((len(tokens), len(tokens) + 1 + len(tail), label))
            tokens += [f"name{len(tokens)}x", *tail]
        documents.append(Document([*tokens, "in", f"text{number}"], spans))
    return [*documents, Document(["Ivo", "left"], [(0, 1, "ORG")])]


@pytest.mark.parametrize("name", WRITERS)
@seeded
@given(drawn=st.lists(pieces, min_size=1, max_size=4))
def test_random_documents_read_back(name, drawn, tmp_path, english):
    # Bare labels cannot part two neighbours that have the same one.
    documents = to_documents(drawn, may_touch=not name.startswith("IO-"))
    options = ReadOptions(tag_names=TAG_NAMES if name == "integers.jsonl" else None)
    read = read_annotations(write(tmp_path, name, documents), english, options).records
    assert [Record(r.text, r.entities) for r in read] == [d.record for d in documents]


@pytest.mark.parametrize("name", NAME_WRITERS)
@seeded
@given(drawn=st.lists(st.tuples(words, st.sampled_from(LABELS)), min_size=1, max_size=4))
def test_random_names_read_back(name, drawn, tmp_path, english):
    documents = [
        Document([f"name{number}", *tail], [(0, 1 + len(tail), label)])
        for number, (tail, label) in enumerate(drawn)
    ]
    read = read_annotations(write(tmp_path, name, documents), english).records
    assert read == [document.record for document in documents]


def damage_value(value, random):
    """Replace or remove one part of a JSON value."""
    if not isinstance(value, dict | list) or not value or random.random() < 0.1:
        return json.loads(json.dumps(random.choice(VALUES)))
    key = random.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if random.random() < 0.1:
        del value[key]
    else:
        value[key] = damage_value(value[key], random)
    return value


def damage(content, random):
    if content.startswith((b"[", b"{")) and random.random() < 0.7:
        try:
            lines = [content] if content.startswith(b"[\n") else content.splitlines()
            values = damage_value([json.loads(line) for line in lines], random)
            return "\n".join(map(json.dumps, values if isinstance(values, list) else [])).encode()
        except ValueError:
            pass
    start = random.randint(0, len(content))
    end = start + random.choice([0, 1, 2, 10, 40, len(content)])
    noise = random.choice([random.choice(NOISE).encode(), content[start:end] * 2])
    return content[:start] + noise + content[end:]


@pytest.mark.parametrize("name", [*WRITERS, *NAME_WRITERS])
@seeded
@given(random=st.randoms(use_true_random=True), skip_bad=st.booleans(), whole_words=st.booleans())
def test_a_damaged_file_is_read_soundly_or_refused_by_name(
    name, random, skip_bad, whole_words, tmp_path, english
):
    path = write(tmp_path, name, NAMES if name in NAME_WRITERS else SAMPLE)
    whole = path.read_bytes()
    options = ReadOptions(tag_names=TAG_NAMES, skip_bad=skip_bad, whole_words=whole_words)
    for _ in range(3):
        content = whole
        for _ in range(random.randint(1, 3)):
            content = damage(content, random)
        path.write_bytes(content)
        try:
            records = read_annotations(path, english, options).records
        except C2FError as error:
            assert path.stem in str(error), content
            continue
        for record in records:
            doc = make_example(english, record).reference
            found = tuple((ent.start_char, ent.end_char, ent.label_) for ent in doc.ents)
            assert (doc.text, found) == (record.text, record.entities), content
