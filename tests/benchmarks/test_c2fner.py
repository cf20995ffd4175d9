"""The C2FNER tables, on a made-up corpus in Few-NERD's layout."""

import numpy as np
import pytest
import torch

from benchmarks.c2fner import cells
from benchmarks.c2fner.baselines import nnshot_scores, protonet_scores, transition_scores, viterbi
from benchmarks.c2fner.command import c2fner
from benchmarks.harness import as_options, run_module
from benchmarks.tables import publish
from spacy_c2f import C2FError
from tests import forks, toy


def test_a_table_is_measured_written_and_then_resumed(fewnerd, bert, tmp_path, monkeypatch):
    monkeypatch.setattr(cells, "run_module", forks.run_module)
    coarse = toy.coarse_overrides(bert)
    del (
        coarse["components.c2f_coarse.name_model"],
        coarse["components.c2f_coarse.memory_prototypes"],
    )
    page = tmp_path / "page.md"
    page.write_text("Before\n<!-- in-domain 39 -->\nold\n<!-- end -->\nAfter\n")
    settings = {
        "labels": "39",
        "sets": "1",
        "coarse_options": " ".join(as_options(coarse)),
        "fine_options": "--training.optimizer.learn_rate.rate 0.003 "
        "--initialize.after_init.min_steps 0",
        "name_model": bert,
        "runs": tmp_path / "runs",
        "page": page,
    }
    c2fner("in-domain", fewnerd, **settings)
    written = page.read_text()
    assert written.startswith("Before\n<!-- in-domain 39 -->\n|")
    assert written.endswith("<!-- end -->\nAfter\n")
    rows = {line.split(" | ")[0]: line.split(" | ")[1:] for line in written.splitlines()}
    assert rows["| SCL"] == ["not run", "18.5 / 19.4", "not run", "40.9 / 38.9 |"]
    for title in ("`fast`", "`finetune`", "Plain BERT", "Sentence encoder and logistic regression"):
        assert float(rows[f"| {title}"][2].split()[0]) > 50, title
    # A made-up name is all that a token's neighbours share, so these mostly split an entity.
    for title in ("ProtoNet", "NNShot", "StructShot"):
        assert float(rows[f"| {title}"][2].split()[0]) > 5, title

    for name in ("run_module", "train_here", "load"):
        monkeypatch.setattr(cells, name, None)
    c2fner("in-domain", fewnerd, **settings)
    assert page.read_text() == written
    with pytest.raises(TypeError, match="not callable"):
        c2fner("in-domain", fewnerd, **settings | {"fine_options": "--training.dropout 0.2"})


def test_a_module_runs_in_a_process_that_is_measured(tmp_path):
    source, output = tmp_path / "in.json", tmp_path / "out.json"
    source.write_text("[ ]")
    cost = run_module("json.tool", source, output, "--indent", 2)
    assert output.read_text() == "[]\n"
    assert cost["seconds"] > 0 and cost["gigabytes"] > 0.001
    with pytest.raises(C2FError, match=r"json\.tool .*absent\.json failed"):
        run_module("json.tool", tmp_path / "absent.json")


def test_a_page_with_no_end_marker_is_left_alone(tmp_path):
    page, content = tmp_path / "page.md", "<!-- a -->\nKeep me\n<!-- b -->\nold\n<!-- end -->"
    page.write_text(content)
    with pytest.raises(C2FError, match="no <!-- end -->"):
        publish("a", "new", page)
    assert page.read_text() == content


def test_protonet_takes_the_mean_and_nnshot_the_nearest():
    support, tags = torch.tensor([[1.0, 0], [-1, 0], [0, 1]]), torch.tensor([0, 0, 1])
    token = torch.tensor([[2.0, 0]])
    assert protonet_scores(token, support, tags, 2)[0].tolist() == pytest.approx([-4, -5])
    assert nnshot_scores(token, support, tags, 2)[0].tolist() == pytest.approx([0, -2])


def test_structshot_spreads_coarse_transitions_over_the_fine_labels():
    # From O: once to O and twice to an entity. From an entity: to itself twice, to O, to another.
    found = np.exp(transition_scores([["", "A", "A", "", "B", "B", "A"]], labels=2, tau=1))
    expected = [[1 / 3, 1 / 3, 1 / 3], [1 / 4, 2 / 4, 1 / 4], [1 / 4, 1 / 4, 2 / 4]]
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_viterbi_gives_up_a_weak_change_of_label():
    emissions = np.log([[0.01, 0.9, 0.09], [0.01, 0.45, 0.54]])
    transitions = np.log([[0.4, 0.3, 0.3], [0.3, 0.6, 0.1], [0.3, 0.1, 0.6]])
    assert viterbi(emissions, transitions).tolist() == [1, 1]
