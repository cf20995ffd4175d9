"""Writes made-up documents in every annotation format, to test and time the readers."""

import csv
import html
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import openpyxl
from spacy.tokens import Doc, DocBin, Span
from spacy.vocab import Vocab

from spacy_c2f.data.records import Entity, Record

LABELS = ["ORG", "person-artist/author", "E-commerce", "città", "NO"]
TAG_NAMES = ["O", *(f"{prefix}-{label}" for label in LABELS for prefix in "BI")]


class Document(NamedTuple):
    """Words, and spans as token offsets with an exclusive end."""

    words: list[str]
    spans: list[tuple[int, int, str]]

    @property
    def text(self) -> str:
        return " ".join(self.words)

    @property
    def entities(self) -> tuple[Entity, ...]:
        def offset(index: int) -> int:
            return sum(len(word) + 1 for word in self.words[:index])

        return tuple(Entity(offset(a), offset(b) - 1, label) for a, b, label in self.spans)

    @property
    def record(self) -> Record:
        return Record(self.text, self.entities)

    @property
    def objects(self) -> list[dict[str, Any]]:
        return [entity._asdict() for entity in self.entities]

    @property
    def regions(self) -> list[dict[str, Any]]:
        """The spans as Label Studio writes them."""
        return [
            {"start": start, "end": end, "text": self.text[start:end], "labels": [label]}
            for start, end, label in self.entities
        ]

    @property
    def in_utf16(self) -> list[list[Any]]:
        return [
            [_units(self.text[:a]), _units(self.text[:b]), label] for a, b, label in self.entities
        ]

    def tags(self, scheme: str = "IOB2") -> list[str]:
        tags = ["O"] * len(self.words)
        for start, end, label in self.spans:
            prefixes = ["B"] + ["I"] * (end - start - 1)
            if scheme == "IOB1" and not (start and tags[start - 1][2:] == label):
                prefixes[0] = "I"
            elif scheme in ("BILOU", "BIOES"):
                last, single = "LU" if scheme == "BILOU" else "ES"
                prefixes[-1] = single if end - start == 1 else last
            tags[start:end] = [label if scheme == "IO" else f"{p}-{label}" for p in prefixes]
        return tags

    def tagged(self, scheme: str = "IOB2") -> Iterator[tuple[int, str, str]]:
        return zip(range(1, len(self.words) + 1), self.words, self.tags(scheme), strict=True)


Documents = Sequence[Document]


def _units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _json_lines(to_value: Callable[[Document], object]) -> Callable[[Documents], str]:
    return lambda documents: "".join(
        json.dumps(to_value(document), ensure_ascii=False) + "\n" for document in documents
    )


def _json_array(to_value: Callable[[Document], object]) -> Callable[[Documents], str]:
    return lambda documents: json.dumps(list(map(to_value, documents)), indent=1)


def _columns(documents: Documents, line: str, scheme: str = "IOB2") -> str:
    return "\n".join(
        "".join(line.format(n=n, word=word, tag=tag) + "\n" for n, word, tag in d.tagged(scheme))
        for d in documents
    )


def _joined_tags(documents: Documents) -> str:
    return "\n".join(" ".join(f"{word}|NN|{tag}" for _, word, tag in d.tagged()) for d in documents)


def _entity_brackets(documents: Documents) -> str:
    lines = []
    for words, spans in documents:
        marks = [""] * len(words)
        for start, end, label in spans:
            marks[start] = f"(e{start}-{label.replace('-', '%2D')}-1"
            marks[end - 1] += ")" if end == start + 1 else f"e{start})"
        for number, (word, mark) in enumerate(zip(words, marks, strict=True), 1):
            lines.append(
                "\t".join([str(number), word, *"_" * 7, f"Entity={mark}" if mark else "_"])
            )
        lines.append("")
    return "\n".join(lines)


def _webanno(documents: Documents) -> str:
    def escape(text: str) -> str:
        return re.sub(r"[\\\[\]|_;*]", r"\\\g<0>", text)

    lines = ["#FORMAT=WebAnno TSV 3.3", "#T_SP=webanno.custom.Name|label", ""]
    offset = 0
    for number, document in enumerate(documents, 1):
        lines += ["", f"#Text={escape(document.text)}"]
        cells = {i: f"{label}[{a + 1}]" for a, b, label in document.spans for i in range(a, b)}
        for i, word in enumerate(document.words):
            end = offset + _units(word)
            lines.append(f"{number}-{i + 1}\t{offset}-{end}\t{escape(word)}\t{cells.get(i, '_')}")
            offset = end + 1
    return "\n".join(lines)


def _brat(documents: Documents) -> str:
    lines, offset = list[str](), 0
    for document in documents:
        for start, end, label in document.entities:
            mention = document.text[start:end]
            lines.append(f"T{len(lines) + 1}\t{label} {offset + start} {offset + end}\t{mention}\n")
        offset += len(document.text) + 1
    return "".join(lines)


def _pubtator(documents: Documents) -> str:
    lines = []
    for id, d in enumerate(documents, 1):
        title, _, abstract = d.text.partition(" ")
        lines += [f"{id}|t|{title}", f"{id}|a|{abstract}"]
        lines += [f"{id}\t{a}\t{b}\t{d.text[a:b]}\t{label}\tD1" for a, b, label in d.entities]
        lines += [f"{id}\tCID\tD1\tD2", ""]
    return "\n".join(lines)


def _bioc_xml(documents: Documents) -> str:
    """One document with a passage for each text, and offsets in bytes."""
    lines = ['<?xml version="1.0" encoding="UTF-8"?>', '<!DOCTYPE collection SYSTEM "BioC.dtd">']
    lines.append("<collection><source/><date/><key/><document><id>1</id>")
    offset = 0
    for d in documents:
        lines.append(f"<passage><offset>{offset}</offset><text>{html.escape(d.text)}</text>")
        for start, end, label in d.entities:
            mention = d.text[start:end]
            lines.append(
                f'<annotation><infon key="type">{label}</infon><location offset='
                f'"{offset + len(d.text[:start].encode())}" length="{len(mention.encode())}"/>'
                f"<text>{html.escape(mention)}</text></annotation>"
            )
        lines.append("</passage>")
        offset += len(d.text.encode()) + 1
    return "\n".join([*lines, "</document></collection>"])


def _bioc(d: Document, in_sentences: bool = False) -> object:
    """With `in_sentences`, the text is on the lowest level and the annotations on the highest."""
    marks = [
        {
            "infons": {"type": label},
            "text": d.text[a:b],
            "locations": [{"offset": a, "length": b - a}],
        }
        for a, b, label in d.entities
    ]
    text = {"offset": 0, "text": d.text}
    if in_sentences:
        return {"id": "1", "passages": [{"offset": 0, "sentences": [text]}], "annotations": marks}
    return {"id": "1", "passages": [text | {"annotations": marks}]}


def _inline(documents: Documents, before: str = "") -> str:
    texts = []
    for words, spans in documents:
        words = [f"\\{word}" if word in "[]" else word for word in words]
        for start, end, label in spans:
            words[start] = f"[{words[start]}"
            words[end - 1] += f"]({label})"
        texts.append(before + " ".join(words))
    return "\n".join(texts)


def _mention_rows(documents: Documents) -> Iterator[list[Any]]:
    yield ["text", "entity", "label"]
    for d in documents:
        yield from [[d.text, d.text[a:b], label] for a, b, label in d.entities] or [
            [d.text, "", ""]
        ]


def _token_rows(documents: Documents) -> Iterator[list[Any]]:
    yield ["Sentence #", "Word", "Tag"]
    for number, document in enumerate(documents):
        yield from ([number if n == 1 else "", word, tag] for n, word, tag in document.tagged())


def _label_studio_rows(documents: Documents) -> Iterator[list[Any]]:
    yield ["annotation_id", "annotator", "label", "text"]
    yield from ([1, 1, json.dumps(d.regions) if d.spans else "", d.text] for d in documents)


def _list_rows(documents: Documents) -> Iterator[list[Any]]:
    yield ["tokens", "ner_tags"]
    yield from ([repr(d.words), repr(d.tags())] for d in documents)


def _delimited(
    rows: Callable[[Documents], Iterable[list[Any]]], delimiter: str = ","
) -> Callable[[Documents], str]:
    def write(documents: Documents) -> str:
        file = io.StringIO()
        csv.writer(file, delimiter=delimiter).writerows(rows(documents))
        return file.getvalue()

    return write


def _workbook(documents: Documents) -> bytes:
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in _mention_rows(documents):
        book.active.append(row)
    book.save(file)
    return file.getvalue()


def _docbin(documents: Documents) -> bytes:
    docs, vocab = DocBin(), Vocab()
    for words, spans in documents:
        doc = Doc(vocab, words=words, spaces=[True] * (len(words) - 1) + [False])
        doc.set_ents([Span(doc, *span) for span in spans])
        docs.add(doc)
    return docs.to_bytes()


def _label_studio(d: Document) -> object:
    result = [{"type": "labels", "value": region} for region in d.regions]
    return {"data": {"id": "a", "body": d.text}, "annotations": [{"result": result}]}


def _label_studio_html(d: Document) -> object:
    node = {"start": "/p[1]/text()[1]", "end": "/p[1]/text()[1]"}
    values = [
        node | {"startOffset": start, "endOffset": end, "hypertextlabels": [label]}
        for start, end, label in d.in_utf16
    ]
    result = [{"type": "hypertextlabels", "value": value} for value in values]
    return {"data": {"html": f"<p>{html.escape(d.text)}</p>"}, "annotations": [{"result": result}]}


def _argilla_feedback(d: Document) -> object:
    value = {key: [span[key] for span in d.objects] for key in Entity._fields}
    return {"body": d.text, "ner": [{"user_id": None, "value": value, "status": "submitted"}]}


def _dataturks(d: Document) -> object:
    marks = [
        {"label": [label], "points": [{"start": a, "end": b - 1}]} for a, b, label in d.in_utf16
    ]
    return {"content": d.text, "annotation": marks}


def _spacy_v2(d: Document) -> object:
    tokens = [{"orth": word, "ner": tag} for _, word, tag in d.tagged("BILOU")]
    return {"paragraphs": [{"raw": d.text, "sentences": [{"tokens": tokens}]}]}


WRITERS: dict[str, Callable[[Documents], str | bytes]] = {
    **{
        f"{scheme}-{name}.txt": partial(_columns, line=line, scheme=scheme)
        for scheme in ("IO", "IOB1", "IOB2", "BILOU", "BIOES")
        for name, line in (("tab", "{word}\t{tag}"), ("four", "{word} NN I-NP {tag}"))
    },
    "tag-first.bio": partial(_columns, line="{tag}\t{word}"),
    "layers.tsv": partial(_columns, line="{n}\t{word}\tO\t{tag}\tO"),
    "tree.conllu": partial(_columns, line="{n}\t{word}\t_\tX\t_\t_\t0\tdep\t_\tA=b|name={tag}"),
    "brackets.conllu": _entity_brackets,
    "remarks.conll": partial(_columns, line="{word}\t{tag}\t"),
    "joined.iob": _joined_tags,
    "webanno.tsv": _webanno,
    "brat.ann": _brat,
    "corpus.pubtator": _pubtator,
    "bioc.xml": _bioc_xml,
    "bioc.json": lambda ds: json.dumps({"source": "", "documents": list(map(_bioc, ds))}),
    "bioc-sentences.jsonl": _json_lines(partial(_bioc, in_sentences=True)),
    "pubtator3.json": lambda ds: json.dumps({"PubTator3": list(map(_bioc, ds))}),
    "inline.txt": _inline,
    "rasa.yml": lambda ds: "nlu:\n- intent: a\n  examples: |\n" + _inline(ds, "    - "),
    "tags.jsonl": _json_lines(lambda d: {"tokens": d.words, "tags": d.tags()}),
    "integers.jsonl": _json_lines(
        lambda d: {"tokens": d.words, "ner_tags": list(map(TAG_NAMES.index, d.tags()))}
    ),
    "prodigy.jsonl": _json_lines(
        lambda d: {"text": d.text, "spans": d.objects, "answer": "accept"}
    ),
    "doccano.jsonl": _json_lines(lambda d: {"text": d.text, "label": d.in_utf16}),
    "dataturks.json": _json_lines(_dataturks),
    "label-studio.json": _json_array(_label_studio),
    "label-studio-html.json": _json_array(_label_studio_html),
    "label-studio-min.json": _json_array(
        lambda d: {"body": d.text, "ner": d.regions, "annotator": 1, "annotation_id": 1}
    ),
    "argilla.json": _json_array(
        lambda d: {"fields": {"body": d.text}, "responses": {"ner": [{"value": d.objects}]}}
    ),
    "argilla-feedback.jsonl": _json_lines(_argilla_feedback),
    "gliner.json": _json_array(
        lambda d: {"tokenized_text": d.words, "ner": [[a, b - 1, n] for a, b, n in d.spans]}
    ),
    "spacy-v2.json": _json_array(_spacy_v2),
    "pairs.json": _json_array(lambda d: [d.text, {"entities": d.entities}]),
    "ner-annotator.json": lambda ds: json.dumps(
        {"classes": LABELS, "annotations": [[d.text, {"entities": d.in_utf16}] for d in ds]}
    ),
    "commas.csv": _delimited(_mention_rows),
    "semicolons.csv": _delimited(_mention_rows, ";"),
    "tabs.tsv": _delimited(_mention_rows, "\t"),
    "token-rows.csv": _delimited(_token_rows),
    "label-studio.csv": _delimited(_label_studio_rows),
    "lists.csv": _delimited(_list_rows),
    "book.xlsx": _workbook,
    "docs.spacy": _docbin,
}
# These formats hold a name and no sentence, so each document must be one whole entity.
NAME_WRITERS: dict[str, Callable[[Documents], str | bytes]] = {
    "patterns.jsonl": _json_lines(lambda d: {"label": d.spans[0][2], "pattern": d.text}),
    "names.csv": _delimited(lambda ds: [["name", "label"], *([d.text, d.spans[0][2]] for d in ds)]),
}


def write(folder: Path, name: str, documents: Documents) -> Path:
    """Write the documents in the format that has this file name."""
    path, content = folder / name, (WRITERS | NAME_WRITERS)[name](documents)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    if path.suffix == ".ann":
        path.with_suffix(".txt").write_bytes("\n".join(d.text for d in documents).encode())
    return path
