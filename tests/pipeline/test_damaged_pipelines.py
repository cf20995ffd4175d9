import re

import pytest

from spacy_c2f import C2FError, load


@pytest.mark.parametrize(
    "name",
    ["tokenizer", "config.cfg", "meta.json", "vocab/strings.json", "entity_ruler/patterns.jsonl"],
)
def test_a_cut_off_file_of_spacys_is_named(name, ruled, tmp_path):
    ruled.to_disk(tmp_path)
    file = tmp_path / name
    file.write_bytes(file.read_bytes()[:100])
    with pytest.raises(C2FError, match=f"Cannot load {re.escape(str(file))}.*copy or install"):
        load(tmp_path)
