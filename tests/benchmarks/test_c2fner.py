"""The C2FNER tables, on a made-up corpus in Few-NERD's layout."""

import json

import numpy as np
import pytest
import torch

from benchmarks.c2fner import cells
from benchmarks.c2fner.baselines import nnshot_scores, protonet_scores, transition_scores, viterbi
from benchmarks.c2fner.command import c2fner
from benchmarks.harness import run_module
from benchmarks.tables import publish
from spacy_c2f import C2FError
from tests import toy

BRIEF = "--initialize.after_init.epochs 1 --initialize.after_init.min_steps 0"


@pytest.fixture(scope="module")
def settings(bert, tmp_path_factory):
    coarse = toy.coarse_overrides(bert)
    del (
        coarse["components.c2f_coarse.name_model"],
        coarse["components.c2f_coarse.memory_prototypes"],
    )
    return {
        "sets": "1",
        "coarse_options": " ".join(f"--{key} {json.dumps(own)}" for key, own in coarse.items()),
        "fine_options": "--training.optimizer.learn_rate.rate 0.003 "
        "--initialize.after_init.min_steps 0",
        "name_model": bert,
        "runs": tmp_path_factory.mktemp("runs"),
    }


def rows_of(page):
    return {
        line.split(" | ")[0][2:]: line.split(" | ")[1:] for line in page.read_text().split("\n")
    }


def test_a_table_is_measured_written_and_then_resumed(fewnerd, settings, tmp_path, monkeypatch):
    page = tmp_path / "page.md"
    page.write_text("Before\n<!-- in-domain 39 -->\nold\n<!-- end -->\nAfter\n")
    settings = settings | {"labels": "39", "page": page}
    c2fner("in-domain", fewnerd, **settings)
    written, rows = page.read_text(), rows_of(page)
    assert written.startswith("Before\n<!-- in-domain 39 -->\n|")
    assert written.endswith("<!-- end -->\nAfter\n")
    assert rows["NNShot"][1::2] == ["13.8 / 11.4", "31.7 / 30.2 |"]
    for title in ("`fast`", "`finetune`", "Plain BERT", "Sentence encoder and logistic regression"):
        assert float(rows[title][2].split()[0]) > 50, title
    # A made-up name is all that a token's neighbours share, so these mostly split an entity.
    for title in ("Nearest class mean", "NNShot", "StructShot"):
        assert float(rows[title][2].split()[0]) > 5, title

    for name in ("train_here", "load"):
        monkeypatch.setattr(cells, name, None)
    c2fner("in-domain", fewnerd, **settings)
    assert page.read_text() == written
    with pytest.raises(TypeError, match="not callable"):
        c2fner("in-domain", fewnerd, **settings | {"fine_options": "--training.dropout 0.2"})


def test_each_loss_trains_a_model_of_its_own_which_is_scored_and_mapped(
    fewnerd, settings, tmp_path
):
    c2fner("losses", fewnerd, page=tmp_path / "page.md", **settings)
    rows = rows_of(tmp_path / "page.md")
    for title, least in {"SCL": 30, "FCDC": 30, "ProtoNet": 5, "CONTaiNER": 5}.items():
        assert float(rows[title][0].split()[0]) > least, title
    files = settings["runs"].glob("models/*/c2f_coarse/encoder.safetensors")
    assert len({file.read_bytes() for file in files}) == 6

    c2fner("maps", fewnerd, parent="ORG", page=tmp_path / "maps.html", **settings)
    first, *others = (tmp_path / "maps.html").read_text().split("<svg")[1:]
    assert [own.count("<circle") for own in (first, *others)] == [30] * 6
    assert "A prototype of ORG-" in first and not any("<polygon" in own for own in others)
    with pytest.raises(C2FError, match="a coarse label"):
        c2fner("maps", fewnerd, parent="PLACE", **settings)


@pytest.mark.parametrize(
    ("table", "skip", "joins"),
    [("ablation", "no-margin,no-mixtures,plain", False), ("defaults", "plain-default", True)],
)
def test_only_the_table_of_defaults_departs_from_the_paper(
    fewnerd, settings, monkeypatch, capsys, table, skip, joins
):
    configs, score = [], cells.score
    monkeypatch.setattr(
        cells, "score", lambda nlp, test: configs.append(nlp.config) or score(nlp, test)
    )
    c2fner(table, fewnerd, skip=skip, **settings | {"fine_options": BRIEF})
    assert [c["initialize"]["components"]["c2f_refine"]["join_fragments"] for c in configs] == [
        joins
    ] * 2
    assert "| 25.9 / 27.7 |" in capsys.readouterr().out


@pytest.fixture
def fixed_scores(monkeypatch):
    """Scores in place of training. A method that is not listed fails if it is measured."""

    def measure(self, method, *setting):
        f1 = {"finetune": 0.5, "plain": 0.25, "fast-unnamed": 0.1}[method]
        return [{"micro": f1, "macro": f1, "labels": {"event-election": f1}}]

    monkeypatch.setattr(cells.Cells, "measure", measure)


@pytest.mark.parametrize(
    ("table", "skip", "expected"),
    [
        ("ablation", "no-margin, no-mixtures", "| Plain BERT | 25.0 / 25.0 | 13.2 / 14.4 |"),
        ("long-tail", "fast", "| `event-election` | 0 | 50.0 | 21.4 | 25.0 | 14.0 | 16.7 |\n"),
        ("cluster-count", "fast", "| 50 | 10.0 / 10.0 | 10.0 / 10.0 |\n"),
    ],
)
def test_a_skipped_method_is_not_measured(
    fewnerd, fixed_scores, tmp_path, capsys, table, skip, expected
):
    c2fner(table, fewnerd, runs=tmp_path, skip=skip)
    assert expected in capsys.readouterr().out


@pytest.mark.parametrize("skip", ["nnshot", "fast,finetune,plain"])
def test_only_some_of_a_table_s_own_methods_can_be_skipped(fewnerd, tmp_path, skip):
    with pytest.raises(C2FError, match="not all, of fast, finetune, plain"):
        c2fner("long-tail", fewnerd, runs=tmp_path, skip=skip)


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
