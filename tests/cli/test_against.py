"""`evaluate --against` as a gate."""

import json
from pathlib import Path

import pytest

from tests.tools.evaluate.test_compare import ruler


@pytest.fixture(autouse=True)
def files(run):
    ruler(KLM="airline").to_disk("good")
    ruler(KLM="bank").to_disk("bad")
    Path("test.md").write_text("[KLM](airline) flew.")
    Path("news.txt").write_text("KLM flew.")


def test_only_a_lower_score_fails_and_the_result_is_written_first(run):
    gate = ["--fail-on-loss", "--output", "result.json"]
    assert run("evaluate", "good", "test.md", "--against", "bad", *gate)[0] == 0
    assert run("evaluate", "bad", "test.md", "--against", "bad", *gate)[0] == 0
    assert run("evaluate", "bad", "test.md", "--against", "good")[0] == 0
    code, shown = run("evaluate", "bad", "test.md", "--against", "good", *gate)
    assert code == 1 and "Broken, airline: 1" in shown and "may be worse" in shown
    result = json.loads(Path("result.json").read_text())["judgement"]
    assert (result["is_loss"], result["old"]["fine"]["micro_f1"]) == (True, 1)
    assert result["broken"]["airline"]["typical"][0]["quote"] == ["", "KLM", " flew."]


def test_the_gate_needs_marks_and_a_rival(run):
    for file in (["news.txt"], ["test.md", "--no-marked"]):
        error, shown = run("evaluate", "bad", *file, "--against", "good", "--fail-on-loss")
        assert f"needs marked examples, and {file[0]}" in error and not shown
    assert "--against" in run("evaluate", "bad", "test.md", "--fail-on-loss")[0]
