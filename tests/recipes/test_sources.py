import gzip
import json

from recipes.wiki.sources import brand_pages


def test_a_brand_that_has_its_parents_description_is_left_out(tmp_path):
    rows = [("Milkhall", "grocer"), ("Milkhall Bank", "grocer"), ("Milkhall Air", "airline")]
    lines = (json.dumps({"name": name, "description": text}) + "\n" for name, text in rows)
    (tmp_path / "open").mkdir()
    (tmp_path / "open" / "brands.jsonl.gz").write_bytes(gzip.compress("".join(lines).encode()))
    assert [page.titles for page in brand_pages(tmp_path)] == [["Milkhall"], ["Milkhall Air"]]
