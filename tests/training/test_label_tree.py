import pytest

from spacy_c2f.data.hierarchy import LabelTree
from spacy_c2f.errors import C2FError


def test_a_label_can_have_several_parents_and_roots():
    tree = LabelTree.from_parents({"band": ["PER", "firm"], "firm": ["ORG"], "ORG": ["ORG"]})
    assert tree.children == {"PER": ("band",), "firm": ("band",), "ORG": ("firm",)}
    assert tree.descendants("ORG") == {"firm", "band"}
    assert (tree.roots("band"), tree.roots("ORG")) == (("PER", "ORG"), ("ORG",))
    assert tree.top_down() == ["ORG", "PER", "firm"]


def test_a_cycle_is_refused():
    with pytest.raises(C2FError, match="a > b > a are parents of each other"):
        LabelTree.from_children({"a": ["b"], "b": ["a"]}).top_down()
