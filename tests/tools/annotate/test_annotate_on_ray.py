import ipaddress
import json
import os
import sys
from types import SimpleNamespace

import psutil
import pytest
import ray
import spacy

from spacy_c2f import C2FError, annotate
from spacy_c2f.tools.annotate import annotate as annotating
from spacy_c2f.tools.annotate import journal, ray_worker
from tests import toy


def read(path, number=float):
    return [json.loads(line, parse_float=number) for line in path.read_text().splitlines()]


def tcp_addresses():
    for process in psutil.Process().children(recursive=True):
        try:
            sockets = process.net_connections("tcp")
        except psutil.Error:
            continue
        for end in (end for socket in sockets for end in (socket.laddr, socket.raddr) if end):
            address = ipaddress.ip_address(end.ip)
            yield getattr(address, "ipv4_mapped", None) or address


def test_a_local_instance_gives_what_one_process_gives_and_stays_on_loopback(
    refined_folder, tmp_path, monkeypatch
):
    monkeypatch.setattr(annotating, "CHUNK_TEXTS", 7)
    # The padding makes Ray cut the chunks into several blocks, which could change places.
    texts = [text + " " * 5000 for text in toy.texts(toy.KINDS, 16)]
    lines = [json.dumps({"id": index, "text": text}) for index, text in enumerate(texts)]
    source = tmp_path / "in.jsonl"
    source.write_text("\n".join([*lines[:9], '{"id": -1}', *lines[9:]]))
    annotate(refined_folder, source, tmp_path / "alone.jsonl")
    seen, add, variables = set(), journal.Journal.add, dict(os.environ)
    monkeypatch.setattr(journal.Journal, "add", lambda *a: seen.update(tcp_addresses()) or add(*a))
    done = annotate(refined_folder, source, tmp_path / "ray.jsonl", processes=2, ray="local")
    assert (done.records, done.rejected) == (81, 1)
    expected = read(tmp_path / "alone.jsonl", lambda score: pytest.approx(float(score), abs=1e-5))
    assert read(tmp_path / "ray.jsonl") == expected
    assert read(tmp_path / "ray.jsonl")[0]["entities"][0]["label"] == "airline"
    assert seen and all(address.is_loopback for address in seen)
    assert not ray.is_initialized()
    assert dict(os.environ) == variables


def test_a_client_address_is_refused_with_the_remedy(refined_folder, tmp_path):
    (tmp_path / "in.txt").write_text("Aldan Air")
    with pytest.raises(C2FError, match='ray="auto"'):
        annotate(refined_folder, tmp_path / "in.txt", tmp_path / "o.jsonl", ray="ray://127.0.0.1:1")


DEADLY = """\
import os
from pathlib import Path

import spacy

SEEN = Path(__file__).parent.with_name("seen")


@spacy.Language.component("deadly")
def deadly(doc):
    with SEEN.open("a") as file:
        print(doc.text, file=file)
    is_first = SEEN.read_text().count(doc.text) == 1
    if "once" in doc.text and is_first:
        raise SystemExit
    if "always" in doc.text:
        os._exit(9)
    return doc


def load(**overrides):
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "ORG", "pattern": "KLM"}])
    nlp.add_pipe("deadly")
    return nlp
"""


@pytest.fixture
def deadly(tmp_path, monkeypatch):
    """Installs a pipeline, en_deadly, that kills its process."""
    (about := tmp_path / "en_deadly-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: en_deadly\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[spacy_models]\nen_deadly = en_deadly\n")
    (package := tmp_path / "en_deadly").mkdir()
    (package / "__init__.py").write_text(DEADLY)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr(spacy.util, "get_installed_models", lambda: ["en_deadly"])


def test_a_text_that_kills_its_worker_is_rejected_after_three_tries(deadly, tmp_path):
    texts = ["KLM left", "KLM once", "KLM always", "KLM landed"]
    (tmp_path / "in.txt").write_text("\n".join(texts))
    done = annotate("en_deadly", tmp_path / "in.txt", tmp_path / "out.jsonl", ray="local")
    found = [(r["text"], bool(r["entities"])) for r in read(tmp_path / "out.jsonl")]
    assert found == [(text, "always" not in text) for text in texts]
    [entry] = read(done.rejected_file)
    assert entry["place"] == "line 3" and "killed its worker 3 times" in entry["fault"]
    assert (tmp_path / "seen").read_text().count("always") == 3


@pytest.mark.parametrize("work", ["load the pipeline", "tag a plain sentence"])
def test_a_pipeline_that_always_kills_its_worker_stops_the_run(monkeypatch, work):
    """SystemExit stands for a death, and a new `Worker` for Ray's restart."""
    counts = ray_worker.Attempts.__ray_actor_class__()
    attempts = SimpleNamespace(
        begin=SimpleNamespace(remote=counts.begin), end=SimpleNamespace(remote=counts.end)
    )
    monkeypatch.setattr(os, "_exit", sys.exit)
    monkeypatch.setattr(ray, "get", lambda result: result)
    monkeypatch.setattr(ray, "get_runtime_context", lambda: SimpleNamespace(get_actor_id=str))
    monkeypatch.setattr(ray_worker, "tag_chunk", lambda *_: sys.exit())
    source = SimpleNamespace(open=sys.exit if "load" in work else object, in_command=False)
    row = {"number": 0, "json": '["KLM left"]'}
    for _ in range(3 if "load" in work else 4):
        with pytest.raises(SystemExit):
            ray_worker.Worker(source, attempts)(row)
    assert f"died 3 times as it tried to {work}" in ray_worker.Worker(source, attempts)(row)["json"]
