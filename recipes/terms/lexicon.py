"""The lexicon that goes with a term head: a checksum of each WordNet noun, and its types."""

from collections import defaultdict

import torch

from spacy_c2f.model.name_reader import NameReader
from spacy_c2f.model.terms.lexicon import SENSES, Lexicon, TermPrior
from spacy_c2f.model.terms.spans import term_key

from .wordnet import WordNet

_KEPT_TYPES, _DEPTH = 3000, 12


def build_lexicon(
    wordnet: WordNet, counts: dict[str, float], reader: NameReader, centre: torch.Tensor
) -> Lexicon:
    common = sorted(counts, key=lambda type_name: -counts[type_name])[:_KEPT_TYPES]
    shares = torch.tensor([counts[type_name] for type_name in common]) / sum(counts.values())
    columns = {type_name: column for column, type_name in enumerate(common)}
    lineages: dict[tuple[int, ...], int] = {}
    senses: dict[int, list[int]] = defaultdict(list)
    # Where two nouns differ only in case, the senses of the common noun come first.
    for words in sorted(wordnet.nouns, reverse=True):
        for sense in wordnet.senses(wordnet.nouns[words][:SENSES]):
            if types := [columns[type_name] for type_name in sense.types if type_name in columns]:
                row = lineages.setdefault((*types, *[-1] * _DEPTH)[:_DEPTH], len(lineages))
                senses[term_key(" ".join(words))].append(row)
    pairs = [(key, row) for key in sorted(senses) for row in senses[key][:SENSES]]
    prior = TermPrior(reader.read_names(common), shares.log(), centre)
    keys, rows = torch.tensor(pairs).T.contiguous()
    return Lexicon(prior, keys, rows, torch.tensor(list(lineages)))
