"""What a pipeline's labels hold, before any finer one exists."""

import os
from collections.abc import Collection
from dataclasses import replace

import torch
from spacy.language import Language
from spacy.tokens import Span

from ...data.texts import TextSource, sample_texts
from ...data.wording import suggest
from ...errors import C2FError, option
from ...model.clustering import cluster, cluster_means
from ...model.memory import IN_CONTEXT, Prototypes, clustering_space, rows_by_label
from ...model.types import Types
from ...pipeline.component import find_all, find_last
from ...pipeline.refine import Refiner
from ...pipeline.roles import Follower, Recognizer
from ...training.mention_reader import MentionReader
from ...training.model_choice import choose_encoder, choose_name_reader
from ...training.request import ModelName
from ...training.tagged_sample import sample_mentions
from ...training.upstream import Upstream
from ..groups import Group, describe_group
from ..output import check_output_file, write_text
from .page import groups_page

_LEAST_SIZE, _TYPES = 5, 3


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
    """Cluster the mentions of each label, and return the clusters by label, the largest first.

    Args:
        nlp: The pipeline. It does not change.
        texts: Unlabelled text, in any form that `refine` takes.
        parents: The labels to look into. By default, all the coarse ones.
        clusters: The most clusters for each label.
        max_mentions: Stop tagging after this many entities.
        report: A path for an HTML page of the clusters.
        encoder, name_model: The models that compare mentions. By default, the pipeline's.
        seed, encoding: As for `refine`.
    """
    if min(clusters, max_mentions) < 1:
        raise C2FError(
            f"{option('clusters')} and {option('max_mentions')} must each be at least 1."
        )
    if report:
        check_output_file(report)
    parents = [parents] if isinstance(parents, str) else list(parents)
    refiner = find_last(nlp, Refiner)
    wants_fine = refiner and set(parents) & set(refiner.labels)
    upstream = Upstream(nlp, None if wants_fine else refiner)
    known = upstream.declared_labels() | set(refiner.labels if refiner else ())
    if upstream.lists_its_labels() and (stray := [p for p in parents if p not in known]):
        raise C2FError(
            f"The pipeline has no label {stray[0]}.{suggest(stray[0], known)} "
            f"Use one of: {', '.join(sorted(known))}."
        )
    records = sample_texts(texts, max(max_mentions, 10_000), seed, encoding)
    reader = _reader(nlp, encoder)
    name_reader = choose_name_reader(nlp, name_model, encoder=reader.encoder)
    reader = replace(reader, name_reader=name_reader)
    found = {}
    with nlp.memory_zone():
        mentions, vectors = sample_mentions(upstream, records, reader, max_mentions, parents)
        for label, rows in rows_by_label([mention.label_ for mention in mentions]).items():
            label_mentions = [mentions[row] for row in rows]
            found[label] = _groups(
                label_mentions, vectors.take(rows), name_reader.types, clusters, seed
            )
    if report:
        write_text(report, groups_page(found))
    return found


def _reader(nlp: Language, asked: ModelName | None) -> MentionReader:
    if not asked and (recognizer := find_last(nlp, Recognizer, enabled=True)):
        return MentionReader(recognizer.encoder)
    followers = find_all(nlp, Follower)[::-1]
    return MentionReader(choose_encoder(nlp, followers, asked), by_sentence=True)


def _groups(
    mentions: list[Span], vectors: Prototypes, types: Types | None, count: int, seed: int
) -> list[Group]:
    space = clustering_space(vectors)
    assigned = cluster(space, max(min(count, len(mentions) // _LEAST_SIZE), 1), seed)
    fit = (space * cluster_means(space, assigned)[assigned]).sum(dim=1)
    typical_first = fit.argsort(descending=True, stable=True)
    largest_first = torch.bincount(assigned).argsort(descending=True, stable=True)
    groups = []
    for number, cluster_id in enumerate(largest_first, 1):
        rows = typical_first[assigned[typical_first] == cluster_id].tolist()
        group = describe_group(f"{mentions[0].label_} {number}", [mentions[row] for row in rows])
        likeliest = types.likeliest(vectors.readings[rows, IN_CONTEXT], _TYPES) if types else []
        groups.append(replace(group, types=likeliest))
    return groups
