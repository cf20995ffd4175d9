"""Tags a sample of unlabelled text until it has given enough mentions."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence, Sized
from typing import NamedTuple

from spacy.tokens import Span

from ..data.records import Record
from ..errors import C2FError, option
from ..model.memory import Prototypes, join
from ..pipeline.shared_pass import release_mentions
from ..progress import progress_bar
from .mention_reader import MentionReader
from .upstream import Upstream


class Enough(NamedTuple):
    """Keep at most this many `mentions` a label, and stop once all the `parents` have them."""

    mentions: int
    parents: Collection[str]


def entities_until_full(
    upstream: Upstream, texts: Sequence[Record], collected: Sized, cap: int
) -> Iterator[list[Span]]:
    """Yield the entities of one chunk after another, until the caller has `collected` enough."""
    with progress_bar("Reading mentions", cap, "mention") as bar:
        for docs in upstream.tag_in_chunks(texts):
            yield [entity for doc in docs for entity in upstream.mentions(doc)]
            bar.update(min(len(collected), cap) - bar.n)
            if len(collected) >= cap:
                break


def sample_mentions(
    upstream: Upstream,
    texts: Sequence[Record],
    reader: MentionReader,
    cap: int,
    labels: Collection[str] = (),
    enough: Enough | None = None,
) -> tuple[list[Span], Prototypes]:
    """The first `cap` entities, of any label or of these `labels`, and their vectors."""
    seen: list[str] = []
    sizes: Counter[str] = Counter()
    mentions, read = [], []
    for entities in entities_until_full(upstream, texts, seen, cap):
        wanted = []
        for entity in [e for e in entities if not labels or e.label_ in labels][: cap - len(seen)]:
            seen.append(entity.label_)
            sizes[entity.label_] += 1
            if not enough or sizes[entity.label_] <= enough.mentions:
                wanted.append(entity)
        mentions += wanted
        read.append(reader.read(wanted))
        for doc in {entity.doc for entity in entities}:
            release_mentions(doc)
        if enough and all(sizes[parent] >= enough.mentions for parent in enough.parents):
            break
    if not mentions:
        raise C2FError(
            f"The pipeline finds no {' or '.join(labels) or 'entity'} in {option('texts')}. Give "
            "text like that which it will tag."
        )
    return mentions, join(read)
