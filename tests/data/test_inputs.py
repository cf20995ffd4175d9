"""The sample exports in inputs/, as they are and as other programs save them."""

import json
from pathlib import Path

import pytest

from spacy_c2f.data.annotations import ReadOptions, read_annotations

INPUTS = Path(__file__).parent / "inputs"
SAME = sorted((INPUTS / "same").iterdir())
EXPECTED = [
    (record["text"], [tuple(entity) for entity in record["entities"]])
    for record in json.loads((INPUTS / "expected.json").read_bytes())
]
REFUSED = {
    "offset-inside-word.jsonl": ["record 2", "covers 'Arequ'", "'Arequipa' (15, 23)"],
    "offset-past-end.jsonl": ["record 2", "ends at 40 in a text of 8 characters"],
    "overlap.jsonl": ["record 2", "'Bank of Halden' (0, 14", "'Halden' (8, 14"],
    "cut-off.jsonl": ["line 2 is not JSON"],
    "tags-too-few.jsonl": ["record 2 has 3 tokens and 2 tags"],
    "integer-tags.jsonl": ["the tags are numbers", "`tag_names`"],
    "entity-not-in-text.csv": ["row 2", "'Ivo Brant' is not in the text", "mean 'Ivo Brandt'"],
    "empty.jsonl": ["no examples"],
}
MORE = INPUTS / "more"
ALSO_SAME = [
    "argilla-v2.json", "conllu-misc-name.conllu", "dataturks.json", "germeval-nested.tsv",
    "gliner.json", "kaggle-ner-dataset.csv", "label-studio-min-unannotated.json",
    "label-studio.csv", "litbank-layers.tsv", "ner-annotator.json", "rasa-nlu.json",
    "rasa-nlu.yml", "spacy-v2-training.json", "webanno-tsv3.tsv", "argilla-v1-feedback.jsonl",
    "conllu-entity-brackets.conllu", "label-studio-html.json",
]  # fmt: skip
EXPORTS = SAME + [MORE / name for name in ALSO_SAME]
every_export = pytest.mark.parametrize("path", EXPORTS, ids=lambda path: path.name)


@every_export
def test_every_export_reads_the_same(path, marks):
    assert marks(path) == EXPECTED


@every_export
def test_saving_on_windows_changes_nothing(path, marks, save):
    text = "\n" + path.read_text("utf-8-sig") + "\n\n"
    assert marks(save(path.name.upper(), "\ufeff" + text.replace("\n", "\r\n"))) == EXPECTED


@every_export
def test_the_format_is_recognised_without_a_suffix(path, marks, save):
    assert marks(save("examples", path.read_bytes())) == EXPECTED


@every_export
@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le"])
def test_utf16_is_refused_with_the_option_that_reads_it(path, encoding, marks, refusal, save):
    saved = save(path.name, path.read_text("utf-8-sig").encode(encoding))
    assert '`encoding="utf-16"`' in refusal(saved)
    assert marks(saved, encoding=encoding) == EXPECTED


@pytest.mark.parametrize("path", sorted((INPUTS / "refused").iterdir()), ids=lambda p: p.name)
def test_refusals_name_the_file_the_place_and_the_value(path, refusal):
    message = refusal(path)
    assert [part for part in [path.name, *REFUSED[path.name]] if part not in message] == []


@pytest.mark.parametrize("name", list(REFUSED)[:5])
def test_skip_bad_keeps_the_good_record_and_lists_the_other(name, english):
    result = read_annotations(INPUTS / "refused" / name, english, ReadOptions(skip_bad=True))
    assert len(result.records) == len(result.notes) == 1
    assert result.notes[0].startswith("Skipped") and REFUSED[name][0] in result.notes[0]


@pytest.mark.parametrize(
    ("name", "note"),
    [
        ("../more/germeval-nested.tsv", "left out 3 nested spans."),
        ("../more/litbank-layers.tsv", "left out 1 nested span."),
        ("../more/label-studio-min-unannotated.json", "left out 1 unannotated record."),
        ("../more/argilla-v2.json", "left out 1 stored prediction, 1 unannotated record."),
        (
            "../more/doccano-punctuation.jsonl",
            "'Halden Press ,' (27, 41, organization-company) has",
        ),
        ("prodigy.jsonl", "left out 1 ignored record, 1 rejected record."),
        ("label-studio.json", "left out 1 cancelled record, 4 stored predictions."),
        ("sheet.csv", "Merged 3 records"),
    ],
)
def test_what_is_left_out_is_counted(name, note, english):
    assert note in read_annotations(INPUTS / "same" / name, english).notes[-1]


def test_all_the_exports_together_merge_into_one_set(marks):
    assert marks(SAME) == EXPECTED


@pytest.mark.parametrize("name", ["", "news.ann", "news.txt"])
def test_brat_is_read_from_its_folder_or_either_file(name, marks):
    assert marks(MORE / "brat" / name) == EXPECTED


@pytest.mark.parametrize(("name", "moved"), [("letter-short", 3), ("punctuation", 1)])
def test_whole_words_mends_each_slip_and_lists_it(name, moved, marks, english):
    path = MORE / f"doccano-{name}.jsonl"
    assert marks(path, whole_words=True) == EXPECTED
    notes = read_annotations(path, english, ReadOptions(whole_words=True)).notes
    assert [": moved '" in note for note in notes] == [True] * moved


def test_a_review_of_yes_or_no_answers_leaves_other_tokens_unknown(marks, english):
    path = MORE / "prodigy-review-binary.jsonl"
    assert marks(path) == [(text, entities[:1]) for text, entities in EXPECTED]
    assert not any(record.complete for record in read_annotations(path, english).records)


@pytest.mark.parametrize("name", ["name-list.csv", "entity-ruler-patterns.jsonl"])
def test_each_name_of_a_list_is_a_text(name, marks):
    names = dict.fromkeys((e.lower(), label) for _, entities in EXPECTED for e, label in entities)
    read = marks(MORE / name)
    assert [(text.lower(), label) for text, [(_, label)] in read] == list(names)
    assert all(text == mention for text, [(mention, _)] in read)
