"""A training run that is stopped and started again ends with the same weights."""

import pytest

from benchmarks import resuming
from benchmarks.c2fner.coarse_models import MARGIN, CoarseModels, Protocol
from benchmarks.harness import Results
from spacy_c2f.papers.c2fner import coarse_stage
from tests import toy


@pytest.fixture(scope="module")
def train(bert, fewnerd):
    overrides = toy.coarse_overrides(bert) | {
        "components.c2f_coarse.name_model": None,
        "components.c2f_coarse.warmup_epochs": 2,
        "initialize.after_init.min_steps": 0,
        "initialize.after_init.epochs": 2,
    }

    def run(runs, stop_after=None):
        """The weights, or None if it was stopped, and the number of gradients computed."""
        passes, run_tagger = [], coarse_stage.run_tagger

        def counted(*arguments):
            if len(passes) == stop_after:
                raise KeyboardInterrupt
            passes.append(1)
            return run_tagger(*arguments)

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(coarse_stage, "run_tagger", counted)
            patch.setattr(resuming, "SAVE_SECONDS", 0)
            try:
                CoarseModels(Protocol(fewnerd, runs, coarse_overrides=overrides)).place(MARGIN)
            except KeyboardInterrupt:
                return None, len(passes)
        (folder,) = (runs / "models").iterdir()
        return (folder / "c2f_coarse" / "encoder.safetensors").read_bytes(), len(passes)

    return run


def test_no_step_is_lost_or_repeated(train, tmp_path):
    weights, steps = train(tmp_path / "whole")
    assert train(tmp_path / "parts", stop_after=3) == (None, 3)  # in the warm-up
    assert train(tmp_path / "parts", stop_after=steps - 6) == (None, steps - 6)
    assert len(list(tmp_path.glob("parts/models/*.steps/*.pt"))) == 2
    assert train(tmp_path / "parts") == (weights, 3)


def test_two_runs_keep_each_others_cells(tmp_path):
    def slow():
        Results(tmp_path).cell("quick", dict, {"f": 1})
        return {"f": 2}

    Results(tmp_path).cell("slow", slow)
    assert [Results(tmp_path).cell(key, None)["f"] for key in ("quick", "slow")] == [1, 2]
