"""Few-NERD's diseases, awards and currencies, as new labels on a model that has none of them."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import torch
from spacy.language import Language
from spacy.tokens import Doc
from torch.nn.functional import normalize
from typer import Option

from spacy_c2f import load
from spacy_c2f.data.annotations import read_annotations
from spacy_c2f.data.docs import make_doc
from spacy_c2f.data.records import Record
from spacy_c2f.data.scheme import LabelScheme, LabelSpec
from spacy_c2f.data.shots import draw_shots
from spacy_c2f.evaluation.scoring import score_entities
from spacy_c2f.models.tags import TagSet
from spacy_c2f.pipeline.loading import use_gpu
from spacy_c2f.training.muco.mining import Mining
from spacy_c2f.training.muco.new_labels import NewLabelSettings
from spacy_c2f.training.muco.token_table import TokenTable
from spacy_c2f.training.request import Request
from spacy_c2f.workflows.fast import fit_fast

from .fewnerd import SETS, support_file
from .harness import Figures, Results, only_labels, run_module, write_records
from .tables import markdown, publish, spread
from .vectors import keeping_vectors

_METHODS = {
    "MUCO, the default": Mining(classes=Request.mined_classes),
    "WPN, `--mined-classes 0`": Mining(classes=0),
    "WS": Mining("kmeans", Request.mined_classes),
    "Nearest mean": None,
}


def new_labels(
    data: Path,
    model: str = "dslim/bert-base-NER",
    labels: str = "other-disease,other-award,other-currency",
    precision: str | None = None,
    split: str = "test",
    runs: Path = Path("runs/new-labels"),
    page: Annotated[Path | None, Option(help="A Markdown file to write the table into.")] = None,
    gpu_id: int = -1,
) -> None:
    """Five examples of each label from DATA/support, with DATA/train.txt as unlabelled text."""
    use_gpu(gpu_id)
    results, names, nlp = Results(runs), labels.split(","), load(model, precision=precision)
    test = read_annotations(data / f"{split}.txt", nlp).records
    scheme = LabelScheme({name: LabelSpec(parents=()) for name in names})

    def examples(number: int) -> list[Record]:
        support = read_annotations(support_file(data, 5, number), nlp).records
        return draw_shots(only_labels(support, names), 5, seed=0)

    def run(mining: Mining | None, number: int) -> Figures:
        if mining is None:
            return _score(_nearest_mean(nlp, examples(number), test), reachable, names)
        request = Request(examples(number), labels=scheme, texts=data / "train.txt")
        fit_fast(nlp, request.read(nlp), NewLabelSettings(mining))
        docs = _tag(nlp, test)
        nlp.remove_pipe("c2f_miner")
        return _score(docs, reachable, names)

    def command() -> Figures:
        with tempfile.TemporaryDirectory() as folder:
            file, label_file = Path(folder, "examples.jsonl"), Path(folder, "labels.yml")
            label_file.write_text("labels:\n" + "".join(f"  {n}: {{parents: []}}\n" for n in names))
            options = ["--examples", write_records(examples(1), file), "--labels", label_file]
            options += ["--texts", data / "train.txt", "--output", Path(folder, "refined")]
            return run_module("spacy_c2f", "refine", "--model", model, *options)

    key, rows = f"{split}, {model}, {precision}, {labels}", []
    with keeping_vectors(runs.parent / "vectors"):
        reachable = [(r, _unblocked(r, d)) for r, d in zip(test, _tag(nlp, test), strict=True)]
        for title, mining in _METHODS.items():
            cells = [results.cell(f"{key}, {title}, {n}", run, mining, n) for n in SETS]
            rows.append([title, *(spread(cells, own) for own in ("macro", *names, "alarms"))])
    gold = [[e.label for pair in reachable for e in pair[side].entities] for side in (0, 1)]
    blocked = (
        f"{1 - gold[1].count(n) / gold[0].count(n):.0%} of {gold[0].count(n)}" for n in names
    )
    rows.append(["Gold entities that a coarse span blocks", "", *blocked, ""])
    header = ["F1", "Macro", *(f"`{n}`" for n in names), "Entity-free sentences given one, %"]
    cost = results.cell(f"{model}, {labels}, the command", command)
    timing = f"The `refine` command took {cost['seconds']:.0f} s and {cost['gigabytes']:.1f} GB."
    publish("new-labels", f"{markdown(header, rows)}\n\n{timing}", page)


def _tag(nlp: Language, records: Sequence[Record]) -> list[Doc]:
    return list(nlp.pipe(make_doc(nlp, replace(record, entities=())) for record in records))


def _unblocked(record: Record, doc: Doc) -> Record:
    def is_free(start: int, end: int) -> bool:
        return not any(ent.start_char < end and start < ent.end_char for ent in doc.ents)

    return replace(record, entities=tuple(e for e in record.entities if is_free(e.start, e.end)))


def _score(docs: list[Doc], gold: Sequence[tuple[Record, Record]], names: list[str]) -> Figures:
    """`gold` has each record whole, and with only the entities that no coarse span overlaps."""
    scores = score_entities(zip(docs, (own for _, own in gold), strict=True), {}, names).fine
    empty = [doc for doc, (whole, _) in zip(docs, gold, strict=True) if not whole.entities]
    alarms = sum(any(ent.label_ in names for ent in doc.ents) for doc in empty)
    by_label = {n: scores.per_label[n].f1 if n in scores.per_label else 0.0 for n in names}
    return {"macro": scores.macro_f1, **by_label, "alarms": alarms / max(len(empty), 1)}


def _nearest_mean(nlp: Language, support: Sequence[Record], test: Sequence[Record]) -> list[Doc]:
    """A free token takes the label, or O, whose mean in the examples is nearest by cosine."""
    coarse: Any = nlp.get_pipe("c2f_coarse")
    tags = TagSet.io(sorted({entity.label for record in support for entity in record.entities}))
    table = TokenTable([make_doc(nlp, record) for record in support])
    classes = torch.zeros(len(table), dtype=torch.long)
    for index, (doc, record) in enumerate(zip(table.docs, support, strict=True)):
        for start, end, label in record.entities:
            span: Any = doc.char_span(start, end)
            classes[list(table.rows(index, span))] = tags.tags.index(f"I-{label}")
    vectors = normalize(table.encode(coarse.encoder, True).vectors)
    means = normalize(torch.eye(len(tags.tags))[classes].T @ vectors)
    table = TokenTable(_tag(nlp, test))
    cosines = (table.encode(coarse.encoder, True).vectors @ means.T).numpy()
    for doc, start in zip(table.docs, table.starts, strict=False):
        own = cosines[start : start + len(doc)]
        own[[bool(token.ent_type) for token in doc], 0] = float("inf")
        found = [
            doc.char_span(doc[a].idx, doc[a:b].end_char, tag) for a, b, tag in tags.decode(own)
        ]
        doc.set_ents([span for span in found if span], default="unmodified")
    return table.docs
