import json
import multiprocessing
import subprocess
import sys

import pytest

from tests import toy

SCRIPT = """
import json, multiprocessing, sys
import spacy_c2f, torch
from tests import toy

if __name__ == "__main__":
    folder, method, *precisions = sys.argv[1:]
    multiprocessing.set_start_method(method)
    torch.set_num_threads(2)
    texts = toy.texts(toy.KINDS, 60)
    for precision in precisions:
        nlp = spacy_c2f.load(folder, precision=precision)
        alone = toy.answers(nlp, texts, batch_size=100)
        print(json.dumps([alone, toy.answers(nlp, texts, batch_size=100, n_process=2)]))
"""


@pytest.mark.parametrize(
    ("method", "precisions"), [("fork", ["float32", "int8"]), ("spawn", ["int8"])]
)
def test_workers_agree_with_a_parent_that_has_run_on_threads(refined_folder, method, precisions):
    if method not in multiprocessing.get_all_start_methods():
        pytest.skip(f"This system cannot {method}.")
    command = [sys.executable, "-c", SCRIPT, refined_folder, method, *precisions]
    # The limit only ends a hang.
    lines = subprocess.check_output(command, cwd=toy.ROOT, timeout=600).splitlines()
    assert len(lines) == len(precisions)
    for alone, shared in map(json.loads, lines):
        assert {entity[2] for doc in alone for entity in doc} >= {"airline", "bank", "PER"}
        assert [list(map(tuple, doc)) for doc in shared] == toy.up_to_rounding(alone)
