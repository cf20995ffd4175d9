"""Which spellings count as one name."""

import pytest
import spacy

from spacy_c2f.data.name_forms import name_checksum, name_keys
from spacy_c2f.data.records import checksum
from spacy_c2f.model.known_names import KnownNames
from spacy_c2f.pipeline.name_search import NameSearch

SAME = [
    ("Citigroup", "Citigroup Inc."),
    ("Nordvik Co., Ltd.", "NORDVIK CORPORATION"),
    ("Merck & Co.", "Merck"),
    ("Fiat S.p.A.", "the Fiat's"),
    ("Nestlé", "Nestle\u0301 S.A."),
    ("Ørsted A/S", "Orsted"),
    *(("Nord-Vik", f"Nord{hyphen}Vik") for hyphen in "\u2010\u2011\u2013\u2212 \u00a0\u202f"),
    ("Coca-Cola", "Coca - Cola"),
    ("AT&T", "AT & T"),
    ("J. K. Rowling", "J.K. Rowling"),
    ("ExxonMobil", "Exxon Mobil"),
    ("easyJet", "EASYJET"),
    ("中国银行", "中国 银行"),
]
DIFFERENT = [
    ("meat", "me at"),
    ("Ann Aston", "Anna Ston"),
    ("Co-op", "Coop"),
    ("Bath", "Bath Spa"),
    ("Tesco", "Tesco Bank"),
    ("Mills", "General Mills"),
    ("C", "C++"),
    ("Мой", "Мои"),
    ("パン", "ハン"),
    ("कल", "काल"),
]


@pytest.mark.parametrize(("first", "second"), SAME)
def test_spellings_of_one_name_share_a_key(first, second):
    assert set(name_keys(first)) & set(name_keys(second))


@pytest.mark.parametrize(("first", "second"), DIFFERENT)
def test_different_words_share_none(first, second):
    assert not set(name_keys(first)) & set(name_keys(second))


@pytest.mark.parametrize(
    ("listed", "text", "is_person", "expected"),
    [
        ("Orla Venn", "Prof. Dr. Orla Venn", True, True),
        ("Dame Orla Venn", "Orla Venn", True, True),
        ("Mr Venn", "Mrs Venn", True, False),
        ("Pepper", "Dr Pepper", False, False),
    ],
)
def test_only_a_person_may_gain_or_lose_a_title(listed, text, is_person, expected):
    found = KnownNames([(listed, "a")]).find(text, {"a": "a"}, "X", is_person)
    assert bool(found) == expected


def test_a_legal_form_decides_between_two_listed_companies():
    names, branches = KnownNames([("Merck KGaA", "a"), ("Merck & Co.", "b")]), {"a": "a", "b": "b"}
    found = [names.find(text, branches, "ORG") for text in ("MERCK KGAA", "Merck & Co", "Merck")]
    assert found == [("Merck KGaA", "a"), ("Merck & Co.", "b"), None]


@pytest.mark.parametrize(
    ("name", "text", "found"),
    [
        ("Guillain-Barré", "He has Guillain\u2013Barre now.", ["Guillain\u2013Barre"]),
        ("rosé", "Prices rose for rosé.", ["rosé"]),
    ],
)
def test_a_search_sees_through_hyphens_and_the_accents_of_a_proper_name(name, text, found):
    doc, search = spacy.blank("en")(text), NameSearch(KnownNames([(name, "thing")]))
    assert [doc[own.start : own.end].text for own in search.search(doc)] == found


def test_the_checksum_that_saved_pipelines_hold_keeps_accents_and_legal_forms():
    assert name_checksum("the Nestlé S.A.'s") == checksum("nestlé sa")
