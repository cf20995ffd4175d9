"""One fit, in a process of its own.

Takes a folder with job.json, examples.jsonl, texts.jsonl and test.jsonl, and writes found.json.
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, DocBin

import spacy_c2f
from spacy_c2f.data.docs import make_doc
from spacy_c2f.data.texts import sample_texts
from spacy_c2f.model.terms.reader import TermReader


def main(folder: Path) -> None:
    job = json.loads((folder / "job.json").read_text())
    nlp, refine = spacy_c2f.load(job["model"]), spacy_c2f.refine
    upstream, examples = list(nlp.pipe_names), [folder / "examples.jsonl"] * job["with_examples"]
    start = time.perf_counter()
    summary = refine(nlp, examples, texts=folder / "texts.jsonl", **job["options"])
    seconds = time.perf_counter() - start
    docs = _tagged_upstream(nlp, upstream, folder / "test.jsonl", Path(job["cache"]))
    stages = _stages(nlp, docs, job["gold"])
    found = {
        doc.text: [(e.start_char, e.end_char, e.label_, e._.c2f_score) for e in doc.ents]
        for doc in nlp.pipe(docs, disable=upstream)
    }
    parents = {label: about.parents for label, about in summary.labels.items()}
    result = {"seconds": seconds, "parents": parents, "stages": stages, "found": found}
    (folder / "found.json").write_text(json.dumps(result))


def _tagged_upstream(nlp: Language, upstream: list[str], test: Path, cache: Path) -> list[Doc]:
    """The test Docs as the original components tag them. No fit changes that, so it is cached."""
    if not cache.exists():
        docs = (make_doc(nlp, record) for record in sample_texts(test, sys.maxsize, seed=0))
        with nlp.select_pipes(enable=upstream):
            DocBin(["ENT_IOB", "ENT_TYPE"], docs=nlp.pipe(docs)).to_disk(cache)
    return list(DocBin().from_disk(cache).get_docs(nlp.vocab))


def _stages(nlp: Language, docs: list[Doc], gold: dict[str, list]) -> dict[str, list[int]]:
    """By label: its gold entities, those that are candidates, and those of them typed right."""
    miner: Any = dict(nlp.pipeline).get("c2f_miner")
    if miner is None or not miner.terms:
        return {}
    (finder,), docs = miner.terms, [doc for doc in docs if doc.text in gold]
    marks = {
        (i, start, end): marked_label
        for i, d in enumerate(docs)
        for start, end, marked_label in gold[d.text]
    }
    stages = {
        marked_label: [list(marks.values()).count(marked_label), 0, 0]
        for marked_label in finder.columns
    }
    entities = [[(entity.start, entity.end) for entity in doc.ents] for doc in docs]
    for terms, starts, places in TermReader(miner.encoder, miner.head).read(docs, entities):
        best, columns = finder.scorer(terms, starts).sigmoid().max(dim=1)
        passes = (best >= finder.scorer.weights["bar"][columns]).tolist()
        for (i, start, end), column, is_given in zip(places, columns.tolist(), passes, strict=True):
            span = docs[i][start:end]
            if (label := marks.get((i, span.start_char, span.end_char))) in stages:
                stages[label][1] += 1
                stages[label][2] += is_given and finder.columns[column] == label
    return stages


if __name__ == "__main__":
    main(Path(sys.argv[1]))
