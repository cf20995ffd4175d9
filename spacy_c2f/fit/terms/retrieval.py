"""Ranks the sentences of unlabelled text by how likely they are to mention a new label.

It runs no layer of a model: each distinct word is looked up once in the table of wordpieces.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import torch
from torch.nn.functional import normalize

from ...data.records import Record
from ...model.name_reader import NameReader

_WORD = re.compile(r"\w{1,40}|[^\w\s]")
# Up to a full stop or an empty line, or else to the end of a word after 500 characters.
_SENTENCE = re.compile(r"\S.{0,500}?(?:[.!?](?=\s)|\n\s*\n|\Z)|\S.{0,500}\S*", re.DOTALL)
_SHORT_CHARS, _BEST_WORDS, _WORDS_AT_ONCE = 400, 3, 20_000


def sentences_of(records: Sequence[Record]) -> Iterator[Record]:
    """Split the texts into sentences. A short text stays whole, and keeps its tokens."""
    for record in records:
        if len(record.text) <= _SHORT_CHARS:
            yield record
        else:
            for text in _SENTENCE.findall(record.text):
                yield replace(record, text=text.strip(), tokens=None)


def count_words(record: Record) -> int:
    return len(_WORD.findall(record.text))


def likeliest_first(
    sentences: Sequence[Record], phrases: Sequence[Sequence[str]], reader: NameReader
) -> list[Record]:
    """Each label's best sentence, then each label's second best, and so on.

    For each label, `phrases` has its name and its examples' words.
    """
    queries = normalize(
        torch.stack([reader.look_up(label_phrases).mean(dim=0) for label_phrases in phrases]), dim=1
    )
    rows: dict[str, int] = {}
    words = [
        [rows.setdefault(word, len(rows)) for word in dict.fromkeys(_WORD.findall(sentence.text))]
        for sentence in sentences
    ]
    distinct = list(rows)
    chunks = (distinct[at : at + _WORDS_AT_ONCE] for at in range(0, len(rows), _WORDS_AT_ONCE))
    parts = [reader.look_up(chunk) @ queries.T for chunk in chunks]
    # The last row, of zeros, pads a sentence that has fewer than _BEST_WORDS words.
    likeness = torch.cat([*parts, torch.zeros(1, len(queries))]).numpy()
    scores = []
    for word_rows in words:
        best = likeness[[*word_rows, *[-1] * _BEST_WORDS]]
        best.sort(axis=0)
        scores.append(best[-_BEST_WORDS:].sum(axis=0).tolist())
    ranks = torch.tensor(scores).view(-1, len(queries)).argsort(dim=0, descending=True, stable=True)
    return [sentences[row] for row in dict.fromkeys(ranks.flatten().tolist())]
