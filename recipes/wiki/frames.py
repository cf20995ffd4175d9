"""Model-written sentences with a gap for a name. Each file in frames/ has them under headings."""

import re
from collections.abc import Sequence
from pathlib import Path

from .passages import Words, tokenise
from .texts import Text, Typed

Frames = dict[str, list[Words]]
"""By heading."""
GAP, NOUN = "GAP", "NOUN"
_FOLDER = Path(__file__).with_name("frames")


def read_frames(*names: str) -> Frames:
    frames: Frames = {}
    for name in names:
        text = (_FOLDER / f"{name}.txt").read_text(encoding="utf-8")
        for section in re.split("^# ", text, flags=re.MULTILINE)[1:]:
            heading, *lines = filter(None, section.splitlines())
            marked = (line.replace("{}", f" {GAP} ").replace("{type}", NOUN) for line in lines)
            frames[heading] = [tuple(tokenise(line)) for line in marked]
    return frames


def fill(frame: Words, names: Sequence[tuple[Words, Sequence[str]]], noun: str = "") -> Text:
    """Put the `names`, with their types, in the gaps. A `noun` states the type outright."""
    words: list[str] = []
    mentions, remaining = [], iter(names)
    for word in frame:
        if word == GAP:
            name, types = next(remaining)
            mentions.append(Typed(len(words), len(words) + len(name), types, bool(noun)))
            words += name
        elif word == NOUN:
            if words and words[-1] in ("a", "A") and noun[0] in "aeio":
                words[-1] += "n"
            words += noun.split()
        else:
            words.append(word)
    return Text(tuple(words), mentions)
