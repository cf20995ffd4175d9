"""A made-up folder of open data, with the toy corpus's names."""

import gzip
import json

from tests import toy

SYMPTOM = "sign or symptom"
DEFINITIONS = {
    "airline": "a low-cost airline",
    "bank": "an investment bank",
    "school": "a private college",
    "athlete": "a sprinter",
    "singer": "a folk singer",
}


def write_open_data(folder):
    def write(name, *rows):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(gzip.compress("\n".join(map(json.dumps, rows)).encode()))

    passages = {
        f"/wiki/{name}_{suffix}": f"{name} {suffix} is {DEFINITIONS[kind]} . "
        + " ".join(f"Today {name} {suffix} {deed} ." for deed in deeds)
        for kind, (_, suffix, deeds) in toy.KINDS.items()
        for name in toy.NAMES[:8]
    }
    passages["/wiki/Zembla"] = "Zembla ( lit . Blue Hill ) is a city on a river . It has ports ."
    write("wiki/passages.json.gz", passages)
    write(
        "open/leads.jsonl.gz",
        {"title": "Aldan Rail Union", "text": "The ALDAN RAIL UNION (ARU) is a trade union."},
        {"title": "Cumel Detusa", "text": '"Norwegian footballer'},
        {"title": "Zembla (band)", "text": '"For the city, see Zembla.'},
    )
    bodies = ["Rain fell on Zembla. We like Zembla.", "They hired the poet Orla Venn in May."]
    write("open/bodies.jsonl.gz", *({"title": "Rain", "text": text} for text in bodies))
    write("open/linked.jsonl.gz", {"text": "So far. We flew AA.", "links": [[16, 18, "Aldan Air"]]})
    write("open/aliases.jsonl.gz", {"name": "Bluetail", "page": "/wiki/Alrix_Air"})
    write("open/brands.jsonl.gz", {"name": "Milkhall", "description": "Danish supermarket chain"})
    write("open/companies.jsonl.gz", {"name": "Norvik Holding AG", "types": ["Banks"]})
    write("open/medmentions.jsonl.gz", {"tokens": ["A", "fever"], "mentions": [[1, 2, [SYMPTOM]]]})
    (folder / "measured").mkdir()
    (folder / "measured" / "test.jsonl").write_text('{"text": "We like Zembla."}')
    return folder
