"""The name table's array, and its balance."""

import pytest
import torch
from torch.nn.functional import normalize

from spacy_c2f import C2FError
from spacy_c2f.model.name_table.balance import Balance
from spacy_c2f.model.name_table.consulting import ask
from spacy_c2f.model.name_table.knowledge import FILE, Knowledge
from spacy_c2f.model.name_table.table import Form, NameTable, Sense, spelling_of

KINDS = torch.eye(4)[:3]
SENSES = [
    ("orla venn", Sense(spelling_of("Orla Venn"), Form.TITLE, 7, 15, 2)),
    ("venn", Sense(spelling_of("Venn"), Form.SURNAME, 3, 15, 2)),
    ("venn", Sense(spelling_of("VENN"), Form.MENTIONED, 0, 0, 1)),
]
TABLE = NameTable.build(SENSES, KINDS)


def senses(table, name, label=""):
    found = table.look_up([name], [label])
    return list(zip(*(own[found.is_sense].tolist() for own in found[1:]), strict=True))


def test_a_look_up_gives_back_every_field_of_every_sense():
    assert senses(TABLE, "Venn") == [
        (False, Form.MENTIONED, 0, 0, 1),
        (True, Form.SURNAME, 3, 15, 2),
    ]
    assert [senses(TABLE, name) for name in ("Orla", "", "\ud800")] == [[], [], []]


def test_a_title_is_dropped_unless_the_label_is_no_persons():
    found = [len(senses(TABLE, "Dr Orla Venn", label)) for label in ("PERSON", "", "ORG")]
    assert found == [1, 1, 0]


def test_an_overlaid_name_has_only_its_new_senses():
    table = TABLE.overlaid(NameTable.build([("venn", Sense(0, 0, 7, 9, 0))], torch.eye(4)[3:]))
    ((*_, kind),) = senses(table, "Venn")
    assert table.vectors(torch.tensor(kind)).equal(torch.eye(4)[3])
    assert senses(table, "Orla Venn") == senses(TABLE, "Orla Venn")


@torch.no_grad()
def test_only_a_name_in_the_table_moves_towards_a_sense():
    vectors = normalize(torch.tensor([[1.0, 0, 0, 1]]).repeat(2, 1))
    asked, _ = ask(TABLE, ["Orla Venn", "Nobody"], ["", ""], vectors, torch.zeros(2, 4))
    balance = Balance(4)
    known, unknown = balance.blend(asked, balance(asked))
    assert known[2] > 0 and known[1] == 0
    torch.testing.assert_close(unknown, vectors[1])


def test_a_damaged_file_is_named(tmp_path):
    content = Knowledge(TABLE, Balance(4)).to_bytes()
    (tmp_path / FILE).write_bytes(content)
    assert Knowledge.find(tmp_path).to_bytes() == content
    (tmp_path / "cut").mkdir()
    (tmp_path / "cut" / FILE).write_bytes(content[:-9])
    with pytest.raises(C2FError, match=f"{FILE} is damaged"):
        Knowledge.find(tmp_path / "cut")
