"""One fit, in a process of its own. It runs in a checkout of any release.

Takes a folder with job.json, examples.jsonl, texts.jsonl and test.jsonl, and writes found.json.
"""

import json
import sys
import time
from pathlib import Path

import spacy_c2f
from spacy_c2f.data.docs import make_doc
from spacy_c2f.data.texts import sample_texts


def main(folder: Path) -> None:
    job = json.loads((folder / "job.json").read_text())
    nlp, refine = spacy_c2f.load(job["model"]), spacy_c2f.refine
    examples = [folder / "examples.jsonl"] if job["with_examples"] else []
    start = time.perf_counter()
    summary = refine(nlp, examples, texts=folder / "texts.jsonl", **job["options"])
    seconds = time.perf_counter() - start
    test = sample_texts(folder / "test.jsonl", sys.maxsize, seed=0)
    docs = nlp.pipe(make_doc(nlp, record) for record in test)
    found = {
        doc.text: [(e.start_char, e.end_char, e.label_, e._.c2f_score) for e in doc.ents]
        for doc in docs
    }
    parents = {label: about.parents for label, about in summary.labels.items()}
    result = {"seconds": seconds, "parents": parents, "found": found}
    (folder / "found.json").write_text(json.dumps(result))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
