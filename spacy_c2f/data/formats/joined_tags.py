"""A sentence a line, with each tag joined to its token: `Ivo|B-PER left|O` or `Ivo/B-PER left/O`.

WikiNER and spaCy's `.iob` files are written so, often with a part of speech in between.
"""

from collections.abc import Iterable, Sequence
from itertools import chain, islice
from pathlib import Path

from ..reading import Reading
from ..records import Sentence
from ..wording import quote

_SAMPLE_LINES = 200


def has_joined_tags(path: Path, head: Sequence[str]) -> bool:
    items = "".join(head).split()
    joint = _find_joint(items)
    is_joined = sum(joint in item for item in items) > 0.9 * len(items)
    has_sentences = any(len(line.split()) > 1 for line in head)
    return is_joined and has_sentences and any(item.endswith(f"{joint}O") for item in items)


def read_joined_tags(path: Path, lines: Iterable[str], reading: Reading) -> None:
    lines = iter(lines)
    head = list(islice(lines, _SAMPLE_LINES))
    sample = "".join(head).split()
    joint = _find_joint(sample)
    # A token such as "1/2" holds the separator too, so count separators in the item with fewest.
    extra = max(min((item.count(joint) for item in sample if joint in item), default=1), 1)
    for number, line in enumerate(chain(head, lines), 1):
        items = [_split(item, joint, extra) for item in line.split()]
        if items:
            bare = next((parts[0] for parts in items if len(parts) == 1), None)
            fault = bare and f"{quote(bare)} has no tag. Write {bare}{joint}O outside entities."
            words, tags = [p[0] for p in items], [p[-1] if len(p) > 1 else "O" for p in items]
            reading.sentences.append(Sentence(words, [tags], f"{path}, line {number}", None, fault))


def _find_joint(items: Sequence[str]) -> str:
    return max("|/", key=lambda joint: sum(joint in item for item in items))


def _split(item: str, joint: str, extra: int) -> list[str]:
    # A label may hold a slash, as in B-artist/author.
    for opening in (f"{joint}B-", f"{joint}I-"):
        if opening in item:
            before, _, label = item.rpartition(opening)
            return [*before.rsplit(joint, extra - 1), opening[1:] + label]
    return item.rsplit(joint, extra)
