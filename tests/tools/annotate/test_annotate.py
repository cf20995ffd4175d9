import datetime
import decimal
import json
import os
import shutil
import subprocess
import sys
import time

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import spacy
from filelock import FileLock
from huggingface_hub import constants
from spacy.language import Language

from spacy_c2f import C2FError, annotate
from spacy_c2f.data import limits
from spacy_c2f.errors import as_command
from spacy_c2f.tools.annotate import annotate as annotating
from spacy_c2f.tools.annotate import journal, tagging
from spacy_c2f.tools.annotate.fingerprints import fingerprint_pipeline
from tests import toy

TEXTS = toy.texts(toy.KINDS, 4, seed=9)
FOUND = {"text": "Aldan Air", "label": "ORG", "coarse": "ORG", "fine": None, "score": None}


@Language.component("fails_on_boom")
def fails_on_boom(doc):
    if "boom" in doc.text:
        raise RuntimeError("no luck")
    return doc


@pytest.fixture
def ruler(ruled, tmp_path_factory, tmp_path, monkeypatch):
    """A quick pipeline's folder. The test runs in an empty one, with chunks of three."""
    ruled.add_pipe("fails_on_boom")
    ruled.to_disk(folder := tmp_path_factory.mktemp("ruler"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(annotating, "CHUNK_TEXTS", 3)
    return folder


def write(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def read(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n")[:-1]]


def flat(records):
    return [
        [(e["start"], e["end"], e["label"], e["coarse"], e["score"]) for e in record["entities"]]
        for record in records
    ]


@pytest.mark.parametrize("processes", [1, 2])
def test_the_output_has_the_pipelines_answers_in_order(
    refined_folder, tmp_path, monkeypatch, processes
):
    monkeypatch.setattr(annotating, "CHUNK_TEXTS", 3)
    texts = [*TEXTS, "", f"  😀 {TEXTS[0]}"]
    output = tmp_path / "new" / "out.jsonl"
    done = annotate(refined_folder, write(tmp_path / "in.txt", texts), output, processes=processes)
    records = read(output)
    assert [record["text"] for record in records] == texts
    assert flat(records) == toy.up_to_rounding(toy.answers(spacy.load(refined_folder), texts))
    assert records[0]["entities"][0]["fine"] == "airline"
    assert all(
        r["text"][e["start"] : e["end"]] == e["text"] for r in records for e in r["entities"]
    )
    assert (done.records, done.rejected, done.rejected_file) == (len(texts), 0, None)
    assert list(output.parent.iterdir()) == [output]


def test_an_entity_keeps_its_link(ruled):
    ruled.add_pipe("links")
    assert tagging.tag_chunk(ruled, [None, "Aldan Air"]) == [
        None,
        [{"start": 0, "end": 9, **FOUND, "kb_id": "Q1"}],
    ]


@Language.component("links")
def links(doc):
    for token in doc:
        token.ent_kb_id_ = "Q1"
    return doc


def test_the_vocabulary_does_not_grow(refined_folder):
    nlp = spacy.load(refined_folder)
    tagging.tag_chunk(nlp, TEXTS)
    size = len(nlp.vocab.strings), len(list(nlp.vocab))
    tagging.tag_chunk(nlp, [f"Word{n} Air bought new jets." for n in range(50)])
    assert (len(nlp.vocab.strings), len(list(nlp.vocab))) == size


def test_other_json_fields_stay_as_they_were_written(ruler, tmp_path):
    line = '{"id": 12345678901234567890123, "price":1.10,"body": "Aldan Air", "é": {"a": [null]} }'
    (tmp_path / "in.jsonl").write_bytes(f"\ufeff{line} \r\n\r\n".encode())
    annotate(ruler, "in.jsonl", "out.jsonl", text_field="body", entities_field="found")
    assert (tmp_path / "out.jsonl").read_text().startswith(line[:-1] + ', "found": [{"start": 0,')


def test_bad_records_are_listed_and_none_is_lost(ruler, tmp_path):
    lines = [b'{"text": "Aldan Air"}', b'{"text": "cut', b'{"text": null, "id": 3}', b"{}", b"7"]
    lines += [b'{"text": "caf\xe9"}', b'{"text": "boom"}', b'{"text": "\\ud83d"}', lines[0]]
    (tmp_path / "in.jsonl").write_bytes(b"\n".join(lines))
    done = annotate(ruler, "in.jsonl", "out.jsonl")
    records, listed = read(tmp_path / "out.jsonl"), read(done.rejected_file)
    assert [bool(record["entities"]) for record in records] == [1, 0, 0, 0, 0, 1]
    assert records[1] == {"text": None, "id": 3, "entities": None}
    assert (done.records, done.rejected) == (9, 7)
    causes = ["not JSON", "null", "no field", "no JSON object", "encoding=", "no luck", "half of"]
    for number, (entry, cause) in enumerate(zip(listed, causes, strict=True), 2):
        assert entry["place"] == f"line {number}"
        assert cause in entry["fault"]
    kept = [entry["line"].encode(errors="surrogateescape") for entry in listed if "line" in entry]
    assert kept == [lines[1], lines[4], lines[5]]
    annotate(ruler, write(tmp_path / "in.txt", TEXTS), "out.jsonl")
    assert not done.rejected_file.exists()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("Aldan A\0ir", "NUL character"),
        ("=" * 100_000, "100,000 symbols"),
        ("a:" * 1_001, "limit of 1,000"),
        ("a " * 200_000, "limit of 150,000 characters"),
    ],
    ids=range(4),
)
def test_a_line_that_is_no_text_is_listed_and_the_rest_goes_on(
    ruler, tmp_path, monkeypatch, line, cause
):
    monkeypatch.setattr(limits, "MAX_LINE_CHARACTERS", 150_000)
    texts = ["Aldan Air", line, "好，" * 1_001 + " Aldan Air"]
    done = annotate(ruler, write(tmp_path / "in.txt", texts), "out.jsonl")
    assert [r["text"] for r in read(tmp_path / "out.jsonl") if r["entities"]] == texts[::2]
    [entry] = read(done.rejected_file)
    assert entry["place"] == "line 2" and cause in entry["fault"]


def test_a_bad_first_line_does_not_hide_that_the_rest_are_records(ruler, tmp_path):
    done = annotate(ruler, write(tmp_path / "in.jsonl", ["[1]", '{"text": "a"}']), "out.jsonl")
    assert (done.records, done.rejected) == (2, 1)


def test_after_a_full_disk_the_same_command_goes_on(ruler, tmp_path):
    resource = pytest.importorskip("resource")
    write(tmp_path / "in.txt", ["It rained. " * 500] * 6)
    limit = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(C2FError, match=r"write out\.jsonl: File too large\. Free.*goes on"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limit[1]))
        try:
            annotate(ruler, "in.txt", "out.jsonl")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limit)
    assert annotate(ruler, "in.txt", "out.jsonl").resumed == 6


def test_a_users_file_is_not_taken_for_the_progress_of_a_run(ruler, tmp_path):
    mine = write(tmp_path / "out.jsonl.progress", ["my notes"])
    with pytest.raises(C2FError, match="Move it away"):
        annotate(ruler, write(tmp_path / "in.txt", TEXTS), "out.jsonl")
    assert mine.read_text() == "my notes\n"


def test_parquet_keeps_its_columns_and_converts_to_json(ruler, tmp_path):
    table = pa.table(
        {
            "id": pa.array([1, 2], pa.int8()),
            "text": ["Aldan Air", None],
            "day": [datetime.date(2020, 1, 2), None],
            "price": [decimal.Decimal("1.10"), None],
            "odd": [{"raw": b"\xff", "x": float("nan")}, None],
        }
    )
    pq.write_table(table, tmp_path / "in.parquet", row_group_size=1)
    done = annotate(ruler, "in.parquet", "out.parquet")
    written = pq.read_table(tmp_path / "out.parquet")
    assert written.drop_columns("entities").schema == table.schema
    assert written.select(range(4)) == table.select(range(4))
    entities = [[{"start": 0, "end": 9, **FOUND, "kb_id": None}], None]
    assert written["entities"].to_pylist() == entities
    assert read(done.rejected_file)[0]["place"] == "row 2"
    annotate(ruler, "in.parquet", "out.jsonl")
    assert read(tmp_path / "out.jsonl")[0] == {
        "id": 1,
        "text": "Aldan Air",
        "day": "2020-01-02",
        "price": "1.10",
        "odd": {"raw": "/w==", "x": None},
        "entities": entities[0],
    }


def test_json_becomes_parquet_with_fields_that_appear_late(ruler, tmp_path):
    records = [{"text": "a", "n": 1}] * 2100 + [{"text": "Aldan Air", "n": 0.5, "tags": ["x"]}]
    annotate(ruler, write(tmp_path / "in.jsonl", ["oops", *map(json.dumps, records)]), "o.parquet")
    rows = pq.read_table(tmp_path / "o.parquet").to_pylist()
    assert rows[0] == {"text": "a", "n": 1, "tags": None, "entities": []}
    assert (len(rows), rows[-1]["tags"], len(rows[-1]["entities"])) == (2101, ["x"], 1)


@pytest.mark.parametrize(
    ("name", "lines", "output", "message"),
    [
        (
            "a.jsonl",
            ['{"Text": "a"}'],
            "o.jsonl",
            "line 1 has no field 'text'. Did you mean 'Text'",
        ),
        ("a.jsonl", ['{"text": "a", "entities": []}'], "o.jsonl", "line 1.*`entities_field`"),
        ("a.jsonl", ['{"text": "a", "n": 1}', '{"text": "a", "n": "x"}'], "o.parquet", "line 2"),
        ("a.jsonl", ['{"text": "a", "n": {}}'], "o.parquet", "Write .jsonl"),
        ("a.json", ['[{"text": "a"}]'], "o.jsonl", "one JSON document"),
        ("a.csv", ["text", "a"], "o.jsonl", "not tagged"),
        ("a.parquet", ["a"], "o.jsonl", "not a whole Parquet file"),
        ("a.txt", [], "o.jsonl", "is empty"),
        ("a.txt", ["a"], "o.csv", r"\.jsonl or \.parquet"),
        ("a.jsonl", ['{"text": "a"}'], "a.jsonl", "replace the input"),
    ],
)
def test_what_cannot_end_well_is_refused_before_tagging(tmp_path, name, lines, output, message):
    with pytest.raises(C2FError, match=message):
        annotate("never-loaded", write(tmp_path / name, lines), tmp_path / output)
    assert [file.name for file in tmp_path.iterdir()] == [name]


def stop_after_two_chunks(pipeline):
    add = journal.Journal.add

    def interrupt(self, answers):
        if self.count == 6:
            raise KeyboardInterrupt
        add(self, answers)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(journal.Journal, "add", interrupt)
        annotate(pipeline, "in.txt", "out.jsonl")


@pytest.fixture
def stopped(ruler, tmp_path):
    """A run that was interrupted after two chunks, part-way through writing a third."""
    write(tmp_path / "in.txt", TEXTS)
    write(tmp_path / "out.jsonl", ["earlier"])
    stop_after_two_chunks(ruler)
    with (tmp_path / "out.jsonl.progress").open("a") as file:
        file.write("[[], [], []]")
    assert (tmp_path / "out.jsonl").read_text() == "earlier\n"
    return ruler


def test_a_stopped_run_goes_on_without_tagging_anything_twice(stopped, tmp_path, monkeypatch):
    annotate(stopped, "in.txt", "whole.jsonl")
    seen, tag = [], tagging.tag_chunk
    monkeypatch.setattr(tagging, "tag_chunk", lambda nlp, c: seen.extend(c) or tag(nlp, c))
    assert annotate(stopped, "in.txt", "out.jsonl").resumed == 6
    assert seen == TEXTS[6:]
    assert read(tmp_path / "out.jsonl") == read(tmp_path / "whole.jsonl")


def edit(path, old, new):
    """Keeps the file's size and time, as a reproducible build may."""
    before = path.stat()
    path.write_bytes(path.read_bytes().replace(old, new))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def relabel(folder):
    edit(folder / "entity_ruler" / "patterns.jsonl", b'"ORG"', b'"NEW"')


def labels(path):
    return {entity["label"] for record in read(path) for entity in record["entities"]}


def test_a_changed_input_starts_afresh(stopped, tmp_path):
    edit(tmp_path / "in.txt", b" Air", b" air")
    assert annotate(stopped, "in.txt", "out.jsonl").resumed == 0
    assert read(tmp_path / "out.jsonl")[0]["entities"] == []


@pytest.mark.parametrize("form", ["folder", "linked part", "package"])
def test_a_changed_pipeline_starts_afresh(ruler, tmp_path, monkeypatch, form):
    name = folder = ruler
    if form == "linked part":
        (ruler / "entity_ruler").symlink_to((ruler / "entity_ruler").rename(tmp_path / "part"))
        (ruler / "loop").symlink_to(ruler)
    elif form == "package":
        name, about = "en_firms", tmp_path / "site" / "en_firms-0.0.0.dist-info"
        about.mkdir(parents=True)
        write(about / "METADATA", ["Name: en_firms", "Version: 0.0.0"])
        folder = shutil.copytree(ruler, tmp_path / "site" / name / "data")
        code = ["import spacy", f"load = lambda **_: spacy.load({str(folder)!r})"]
        write(folder.with_name("__init__.py"), code)
        monkeypatch.syspath_prepend(about.parent)
        monkeypatch.setattr(spacy.util, "get_installed_models", lambda: [name])
    write(tmp_path / "in.txt", TEXTS)
    stop_after_two_chunks(name)
    assert annotate(name, "in.txt", "out.jsonl").resumed == 6
    stop_after_two_chunks(name)
    relabel(folder)
    assert annotate(name, "in.txt", "out.jsonl").resumed == 0
    assert labels(tmp_path / "out.jsonl") & {"ORG", "NEW"} == {"NEW"}


def test_a_model_on_the_hub_is_known_by_its_commit(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    cache, seen = tmp_path / "models--firm--ner", []
    (cache / "refs").mkdir(parents=True)
    for commit in ("a" * 40, "b" * 40, "a" * 40):
        (cache / "snapshots" / commit).mkdir(parents=True, exist_ok=True)
        write(cache / "snapshots" / commit / "config.json", ["{}"])
        (cache / "refs" / "main").write_text(commit)
        seen.append(fingerprint_pipeline("firm/ner"))
    assert seen[0] == seen[2] != seen[1]


def test_a_copy_of_the_pipeline_goes_on(stopped, tmp_path):
    spacy.load(stopped).to_disk("copy")
    write(tmp_path / "copy" / ".DS_Store", ["view"])
    assert annotate("copy", "in.txt", "out.jsonl").resumed == 6


def test_a_command_that_tags_nothing_leaves_the_earlier_progress(stopped, tmp_path):
    (tmp_path / "empty").mkdir()
    with pytest.raises(C2FError, match="neither a spaCy pipeline"):
        annotate("empty", "in.txt", "out.jsonl")
    assert annotate(stopped, "in.txt", "out.jsonl").resumed == 6


def test_a_worker_refuses_another_pipeline_than_the_run_began_with(ruler):
    source = tagging.PipelineSource(str(ruler), "en", None, -1, fingerprint_pipeline(str(ruler)))
    relabel(ruler)
    with pytest.raises(C2FError, match="changed during the run, or differs between machines"):
        source.open()


@pytest.mark.parametrize(("is_command", "spelling"), [(True, "--lang xyz"), (False, "`lang` xyz")])
def test_a_worker_spells_options_as_its_parent_does(checkpoint, is_command, spelling):
    name = str(checkpoint)
    with as_command(is_command):
        source = tagging.PipelineSource(name, "xyz", None, -1, fingerprint_pipeline(name))
    with pytest.raises(C2FError, match=spelling):
        tagging._tag_in_worker(source, ["Aldan Air"])


def test_a_loaded_pipeline_is_refused_with_the_remedy(ruled):
    with pytest.raises(C2FError, match="to_disk"):
        annotate(ruled, "in.txt", "out.jsonl")


def test_two_runs_cannot_share_an_output(stopped, tmp_path):
    with FileLock(tmp_path / "out.jsonl.progress.lock"), pytest.raises(C2FError, match="Another"):
        annotate(stopped, "in.txt", "out.jsonl")


def test_a_killed_command_leaves_no_worker_and_loses_no_record(ruled, tmp_path):
    ruled.to_disk(tmp_path / "model")
    texts = [f"Aldan Air is number {n} " + "and more " * 20 for n in range(20_000)]
    source, output = write(tmp_path / "in.txt", texts), tmp_path / "out.jsonl"
    command = [sys.executable, "-m", "spacy_c2f", "annotate", tmp_path / "model", source, output]
    run = subprocess.Popen([*command, "--processes", "2"], stdout=subprocess.PIPE)
    progress = tmp_path / "out.jsonl.progress"
    while run.poll() is None and (not progress.exists() or progress.read_bytes().count(b"\n") < 2):
        time.sleep(0.005)
    run.kill()
    # The workers hold the pipe too, so this returns only once they have gone.
    run.communicate(timeout=120)
    assert not output.exists()
    assert annotate(tmp_path / "model", source, output).resumed > 0
    assert [(r["text"], len(r["entities"])) for r in read(output)] == [(t, 1) for t in texts]
