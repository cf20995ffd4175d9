"""The fits of c2f_miner on a frozen encoder: new labels, and undefined classes."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from spacy.tokens import Doc

from ...data.records import Record
from ...data.scheme import LabelSpec
from ...data.wording import count
from ...errors import C2FError, option
from ...model.encoder import Encoder
from ...model.finder import Finder, mining_finder
from ...model.name_reader import NameReader
from ...pipeline.miner import Miner
from ...training.mention_reader import name_texts
from ...training.model_choice import choose_name_reader, encoder_to_fit
from ...training.request import FitInput, ModelName
from ...training.summary import LabelSummary, Summary
from ...training.support import Support
from ...training.upstream import Upstream
from .lookalikes import Words
from .mining import UNKNOWN, Mining, class_names, joint_targets, mine_classes
from .new_labels import MAPPING, Mark, NewLabelFit, NewLabelSettings
from .tagged_text import TaggedText, first_tokens, read_tagged
from .token_training import Course, Lesson, TokenTrainer

_JOINT = Course(epochs=0, rate=5e-5, batch_tokens=512, min_steps=300)
_FEW_TOKENS = 10_000


@dataclass(frozen=True)
class MinerFit:
    finders: list[Finder]
    """The earlier finders that are still needed, then the new one."""
    encoder: Encoder
    summary: Summary
    tagged: Mapping[Record, Doc]
    """The unlabelled texts that were read, with the upstream components' entities."""


def fit_new_labels(
    miner: Miner, data: FitInput, roots: Mapping[str, str], settings: NewLabelSettings
) -> MinerFit:
    """`roots` maps each new label, and each label below one, to that new label."""
    labels, request = sorted(set(roots.values())), data.request
    upstream, encoder = Upstream(miner.nlp, miner), encoder_to_fit(miner, request.encoder)
    earlier = surviving_finders(miner, encoder, labels)
    records = Support(upstream, data.drawn_examples()).records
    shown = [r for r in records if any(entity.label in roots for entity in r.entities)]
    marked = {roots.get(entity.label) for record in shown for entity in record.entities}
    if unshown := [label for label in labels if label not in marked]:
        raise C2FError(
            f"There is no example of {', '.join(unshown)}, and a label with `parents: []` cannot "
            "be learned from its name with this encoder. Mark about five, or take it out of the "
            "label file."
        )
    others = [r for r in records if not any(entity.label in roots for entity in r.entities)]
    texts = first_tokens(miner.nlp, [*data.texts, *others], request.max_tokens)
    text = read_tagged(upstream, encoder, [*shown, *texts])
    marks: list[Mark] = []
    rest, lost, blocked = [], Counter[str](), Counter[str]()
    for index, record in enumerate([*shown, *texts]):
        for start, end, label in record.entities:
            span: Any = text.table.docs[index].char_span(start, end, alignment_mode="expand")
            rows = text.table.rows(index, span)
            if label not in roots:
                rest.append(rows)
            elif text.features.visible[rows.start : rows.stop].any():
                marks.append((rows, labels.index(roots[label])))
                blocked[roots[label]] += any(token.ent_type for token in span)
            else:
                lost[roots[label]] += 1
    used = Counter(labels[label] for _, label in marks)
    if unread := [label for label in labels if not used[label]]:
        raise C2FError(
            f"The encoder reads no character in the examples of {', '.join(unread)}. Mark others."
        )
    specs = {label: data.scheme.labels.get(label, LabelSpec()) for label in labels}
    name_reader = choose_name_reader(miner.nlp, request.name_model)
    words = _read_words(text, marks, specs, name_reader, request.use_names)
    fit = NewLabelFit(text, labels, marks, rest, words, settings)
    finder, right = fit.fit(encoder.fingerprint), fit.right_when_left_out()
    about = {
        label: LabelSummary((), "label file", used[label], lost[label], {}, right[index])
        for index, label in enumerate(labels)
    }
    notes = _notes(len(text.table), used, blocked)
    tagged = dict(zip(texts, text.table.docs[len(shown) :], strict=True))
    return MinerFit(_in_use([*earlier, finder]), encoder, Summary(about, notes), tagged)


def fit_mined_classes(
    miner: Miner, texts: Sequence[Record], mining: Mining, source: ModelName | None
) -> tuple[list[Finder], Encoder, TaggedText]:
    """Mining learns from the entities of the upstream components, and of the miner's own labels."""
    encoder = encoder_to_fit(miner, source)
    earlier = surviving_finders(miner, encoder, ())
    upstream = Upstream(miner.nlp, miner, inclusive=bool(earlier or miner.terms))
    text = read_tagged(upstream, encoder, texts)
    known = text.classes != UNKNOWN
    if not known.any():
        raise C2FError("The encoder reads no character in the texts. Give others.")
    trainer = TokenTrainer(text.features.whiten(known), text.features.vectors, mining.seed)
    mined = mine_classes(trainer, text.minable(text.classes), mining, MAPPING)
    if not mined.shape[1]:
        raise C2FError(
            f"No undefined class was found. Give more text, or a lower {option('pair_threshold')}."
        )
    tags = ["O", *(f"I-{label}" for label in text.base)]
    targets = joint_targets((text.classes + 1).clamp(min=0), len(tags), mined)
    trainer.run(Lesson(targets, known.float()), _JOINT, "Learning the classes")
    mined_labels = class_names(mined.shape[1])
    finder = Finder(
        trainer.network, tags, mined_labels, {}, [], 0.0, encoder.fingerprint, listed=True
    )
    return _in_use([*earlier, finder]), encoder, text


def surviving_finders(miner: Miner, encoder: Encoder, replaced: Collection[str]) -> list[Finder]:
    """The earlier finders, which no longer give the labels that are learned again."""
    kept = [
        replace(f, gives={key: label for key, label in f.gives.items() if label not in replaced})
        for f in miner.finders
    ]
    stale = [finder for finder in kept if finder.fingerprint != encoder.fingerprint]
    labels = [label for finder in stale for label in finder.gives.values()]
    if any(finder.fingerprint != encoder.fingerprint for finder in miner.terms):
        labels += miner.term_labels.keys() - set(replaced)
    if labels:
        raise C2FError(
            f"{', '.join(sorted(labels))} was learned with another encoder. Pass its examples "
            "too, with `parents: []`, or start from the pipeline that it was added to."
        )
    return [finder for finder in kept if finder not in stale]


def _in_use(finders: list[Finder]) -> list[Finder]:
    return [finder for finder in finders if finder.gives or finder is mining_finder(finders)]


def _read_words(
    text: TaggedText,
    marks: Sequence[Mark],
    specs: Mapping[str, LabelSpec],
    name_reader: NameReader,
    use_names: bool,
) -> Words:
    tokens = [token for doc in text.table.docs for token in doc]
    rows = {word: row for row, word in enumerate(sorted({token.lower_ for token in tokens}))}
    phrases = ["".join(t.text_with_ws for t in tokens[r.start : r.stop]).lower() for r, _ in marks]
    label_texts, mixing = name_texts("", specs, name_reader, framed=True)
    return Words(
        distinct=name_reader.read_texts(list(rows)),
        of_tokens=torch.tensor([rows[token.lower_] for token in tokens]),
        of_marks=name_reader.read_texts(phrases),
        names=torch.nn.functional.normalize(mixing @ name_reader.read_texts(label_texts))
        * use_names,
    )


def _notes(tokens: int, used: Counter[str], blocked: Counter[str]) -> list[str]:
    notes = [
        f"{blocked[label]} of the {count(used[label], 'example')} of {label} overlap an entity "
        "that the pipeline finds, and a new label is never given there. If most mentions do, "
        "give it that entity's label as its parent."
        for label in sorted(used)
        if 2 * blocked[label] > used[label]
    ]
    if tokens < _FEW_TOKENS:
        notes.append(
            f"The fit of {', '.join(sorted(used))} saw {count(tokens, 'token')}. A few thousand "
            f"sentences in {option('texts')} would give it more mentions, and more words that are "
            "none."
        )
    return notes
