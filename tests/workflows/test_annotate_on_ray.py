import ipaddress
import json
import os

import psutil
import pytest
import ray

from spacy_c2f import C2FError, annotate
from spacy_c2f.workflows.annotating import annotate as annotating
from spacy_c2f.workflows.annotating import journal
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
