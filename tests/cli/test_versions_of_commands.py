"""The name, version and scores that the commands save."""

import json
from pathlib import Path

import spacy

from spacy_c2f import evaluate
from tests import toy


def test_a_command_is_one_version_and_saves_only_its_own_scores(run, ruled, bert):
    def change(*arguments):
        code, shown = run(*arguments, "--output", "zorvane")
        text = Path("zorvane/meta.json").read_text("utf-8")
        meta = json.loads(text)
        assert code == 0 and f"en_{meta['name']} {meta['version']}" in shown
        assert not any(word in text for word in ("zorvane", "secret", bert, *toy.NAMES))
        return meta["name"], meta["version"], meta["performance"]

    ruled.to_disk("base")
    toy.write_jsonl(Path("a.jsonl"), toy.sentences(["airline", "bank", "school"], 4))
    dev = toy.write_jsonl(Path("secret.jsonl"), toy.sentences(["airline", "bank"], 4, 1))
    fit = ["--examples", "a.jsonl", "--encoder", bert, "--name-model", bert, "--dev", dev]
    saved = change("refine", "--model", "base", *fit)
    fine = evaluate(nlp := spacy.load("zorvane"), dev).fine
    scores = {"c2f_dev_micro_f": fine.micro_f1, "c2f_dev_macro_f": fine.macro_f1}
    assert saved == ("pipeline_c2f", "1.0.0", scores)
    assert f"dev set of 8 entities: micro F1 {100 * fine.micro_f1:.1f}" in nlp.meta["notes"]
    assert change("refine", "--model", "zorvane", "--pipeline-name", "travel")[::2] == (
        "travel",
        scores,
    )
    edits = ["--remove", "school", "--rename", "airline=carrier"]
    assert change("labels", "zorvane", *edits) == ("travel", "1.0.1", {})
    Path("one.txt").write_text("Monzo")
    Path("two.txt").write_text("Revolut")
    change("names", "zorvane", "--add", "bank=one.txt")
    assert change("names", "zorvane", "--add", "bank=two.txt", "--remove", "Monzo")[1] == "1.0.3"
    Path("audit.csv").write_text(
        "checked,label,entity,text,drawn\nx,bank,Aldan Bank,Aldan Bank lends.,random\n"
    )
    _, version, scores = change("refine", "--model", "zorvane", "--add", "--dev", "audit.csv")
    assert (version, list(scores)) == ("1.0.4", ["c2f_dev_accuracy"])
