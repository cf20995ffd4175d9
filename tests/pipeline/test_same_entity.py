import re

import pytest
import spacy

from spacy_c2f.pipeline.same_entity import group_mentions

NLP = spacy.blank("en")


def grouped(marked, coarse):
    """For each mention in braces, the number of its entity."""
    doc = NLP(re.sub("[{}]", "", marked))
    places = [match.span() for match in re.finditer("{.*?}", marked)]
    spans = [doc.char_span(a - 2 * i, b - 2 * i - 2) for i, (a, b) in enumerate(places)]
    numbers = {i: n for n, group in enumerate(group_mentions(spans, coarse)) for i in group}
    return "".join(str(numbers[index]) for index in range(len(spans)))


@pytest.mark.parametrize(
    ("coarse", "marked", "expected"),
    [
        ("GPE", "{the U.S.} and {US} and {Peru's} and {PERU}", "0011"),
        ("PERSON", "{Halvorsen} wins: {Mia Halvorsen} ran, and {Mia} smiled", "000"),
        ("PER", "{Bashar al-Assad} and {Assad}", "00"),
        ("PERSON", "{George W. Bush} and {George Bush} and {Bush}", "000"),
        ("PERSON", "{Serena Williams} met {Robin Williams}. {Williams} left {Serena}", "0120"),
        ("PERSON", "{Dr. Halvorsen} and {Mia Halvorsen} and {Halvorsen}", "000"),
        ("PERSON", "{Mr Berg} and {Mrs Berg} and {Mr. Berg}", "010"),
        ("ORG", "{Nestlé} and {Nestle S.A.} and {Nord‑Vik} and {Nord Vik Ltd}", "0011"),
        ("PERSON", "{Martin Luther King} read {Martin Luther}", "01"),
        ("ORG", "{Deutsche Bank AG} and {Deutsche Bank} and {Deutsche}", "000"),
        ("ORG", "{Virgin Money} and {Virgin Atlantic} and {Virgin}", "012"),
        ("ORG", "{Harvard} prints {Harvard Business Review}", "01"),
        ("ORG", "{the UN Security Council} and {the UN}", "01"),
        ("GPE", "{Mexico City} is in {Mexico}, {South Sudan} is not in {Sudan}", "0123"),
        ("ORG", "{WHO} says: {the World Health Organization} ({WHO}) met", "000"),
        ("ORG", "{VW} ({Volkswagen}) and {Volkswagen}", "000"),
        ("ORG", "{Bank of England}, or {BoE}, met", "00"),
        ("ORG", "{World Health Organization} and {WHO}", "01"),
        ("GPE", "{Boston} ({USA})", "01"),
        ("ORG", "{Air Berlin} ({AB}) and {Alpha Bank} ({AB})", "0121"),
    ],
)
def test_mentions_of_one_entity(coarse, marked, expected):
    assert grouped(marked, coarse) == expected
