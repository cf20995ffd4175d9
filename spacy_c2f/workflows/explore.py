"""What a pipeline's labels hold, before any finer one exists."""

import os
from collections.abc import Collection
from dataclasses import replace

import torch
from spacy.language import Language
from spacy.tokens import Span

from ..data.texts import TextSource, sample_texts
from ..data.wording import suggest
from ..errors import C2FError
from ..evaluation.groups import Group, describe_group
from ..models.encoder import Encoder
from ..models.name_reader import NameReader, default_sentence_model
from ..models.transformer import TransformerEncoder, TransformerSettings
from ..pipeline.recognizer import Recognizer
from ..progress import progress_bar
from ..prototypes.clustering import cluster, cluster_means
from ..prototypes.memory import Prototypes, clustering_space, join
from ..reports.groups_page import groups_page
from ..training.mention_reader import MentionReader
from ..training.upstream import Upstream
from .components import find_refiner
from .output import check_output_file, write_text

_LEAST_SIZE = 5


def explore(
    nlp: Language,
    texts: TextSource,
    *,
    parents: Collection[str] = (),
    clusters: int = 12,
    max_mentions: int = 3000,
    report: str | os.PathLike[str] | None = None,
    encoder: str | os.PathLike[str] | None = None,
    name_model: str | os.PathLike[str] | None = None,
    seed: int = 0,
    encoding: str = "utf-8",
) -> dict[str, list[Group]]:
    """By label, clusters of its mentions, the largest first. `nlp` does not change."""
    if min(clusters, max_mentions) < 1:
        raise C2FError("--clusters and --max-mentions must each be at least 1.")
    if report:
        check_output_file(report)
    parents = [parents] if isinstance(parents, str) else list(parents)
    refiner = find_refiner(nlp)
    wants_fine = refiner and set(parents) & set(refiner.labels)
    upstream = Upstream(nlp, refiner.name if refiner and not wants_fine else None)
    known = upstream.declared_labels() | set(refiner.labels if refiner else ())
    if upstream.lists_its_labels() and (stray := [p for p in parents if p not in known]):
        raise C2FError(
            f"The pipeline has no label {stray[0]}.{suggest(stray[0], known)} "
            f"Use one of: {', '.join(sorted(known))}."
        )
    records = sample_texts(texts, max(max_mentions, 10_000), seed, encoding)
    reader = _reader(nlp, os.fspath(encoder) if encoder else None)
    source = os.fspath(name_model or default_sentence_model(nlp.meta["lang"]))
    reader = replace(reader, name_reader=NameReader(source))
    with nlp.memory_zone():
        mentions: list[Span] = []
        read = []
        with progress_bar("Reading mentions", max_mentions, "mention") as bar:
            for docs in upstream.tag_in_chunks(records):
                own = [e for doc in docs for e in doc.ents if not parents or e.label_ in parents]
                own = own[: max_mentions - len(mentions)]
                mentions += own
                read.append(reader.read(own))
                bar.update(len(own))
                if len(mentions) >= max_mentions:
                    break
        if not mentions:
            raise C2FError(
                f"The pipeline finds no {' or '.join(parents) or 'entity'} in the texts. Give text "
                "like that which it will tag."
            )
        vectors, found = join(read), {}
        for label in sorted({mention.label_ for mention in mentions}):
            rows = [row for row, mention in enumerate(mentions) if mention.label_ == label]
            found[label] = _groups([mentions[r] for r in rows], vectors.take(rows), clusters, seed)
    if report:
        write_text(report, groups_page(found))
    return found


def _reader(nlp: Language, source: str | None) -> MentionReader:
    shared = [pipe.encoder for _, pipe in nlp.pipeline if isinstance(pipe, Recognizer)]
    if shared and not source:
        return MentionReader(shared[-1])
    refiner = find_refiner(nlp)
    own: Encoder = refiner.model if refiner else TransformerEncoder(None, TransformerSettings())
    if source or not own.is_loaded:
        own = own.pretrained(source or default_sentence_model(nlp.meta["lang"]))
    return MentionReader(own, by_sentence=True)


def _groups(mentions: list[Span], vectors: Prototypes, count: int, seed: int) -> list[Group]:
    space = clustering_space(vectors)
    assigned = cluster(space, max(min(count, len(mentions) // _LEAST_SIZE), 1), seed)
    fit = (space * cluster_means(space, assigned)[assigned]).sum(dim=1)
    typical_first = fit.argsort(descending=True, stable=True)
    largest_first = torch.bincount(assigned).argsort(descending=True, stable=True)
    return [
        describe_group(
            f"{mentions[0].label_} {number}",
            [mentions[row] for row in typical_first[assigned[typical_first] == own].tolist()],
        )
        for number, own in enumerate(largest_first, 1)
    ]
