"""Runs `python -m ...` in a fork of a process that has made the slow imports and nothing else.

A new interpreter spends seconds on importing torch and transformers. A test that is about imports,
threads or variables that are read on import needs one all the same.
"""

import gc
import multiprocessing
import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

_PRELOADED = [
    "sklearn.cluster",
    "spacy_c2f.cli.app",
    "spacy_c2f.fit.refine",
    "transformers.models.auto.modeling_auto",
    "transformers.models.auto.tokenization_auto",
    "transformers.models.bert.modeling_bert",
]


def run_module(module, *arguments, cwd=".", **env):
    """Fails unless the command succeeds, and returns what it printed."""
    if "forkserver" not in multiprocessing.get_all_start_methods():
        command = [sys.executable, "-m", module, *map(str, arguments)]
        return subprocess.check_output(command, cwd=cwd, env=os.environ | env, text=True)
    multiprocessing.set_forkserver_preload(_PRELOADED)
    with tempfile.NamedTemporaryFile() as log:
        status = _wait("forkserver", _start, log.name, cwd, os.environ | env, module, *arguments)
        printed = Path(log.name).read_text(encoding="utf-8")
    assert status == 0, printed
    return printed


def _wait(method, target, *arguments):
    process = multiprocessing.get_context(method).Process(target=target, args=arguments)
    process.start()
    process.join()
    return process.exitcode


def _start(log, cwd, env, module, *arguments):
    from weasel.cli import run

    # Otherwise the collector would touch, and so copy, every page that the imports filled.
    gc.freeze()
    with open(log, "a") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    os.environ.clear()
    os.environ.update(env)
    os.chdir(cwd)
    sys.path.insert(0, os.getcwd())
    run.run_command = _run_script_line
    _main(module, *arguments)


def _main(module, *arguments):
    if module == "benchmarks":
        from benchmarks import harness

        harness.run_module = _run_step
    sys.argv = [module, *map(str, arguments)]
    runpy.run_module(module, run_name="__main__", alter_sys=True)


def _run_script_line(command, capture):
    assert command[:2] == [sys.executable, "-m"], command
    _run_step(*command[2:])


def _run_step(*arguments):
    """A command that another one starts gets a fork of its own, so that they share only files."""
    if status := _wait("fork", _main, *arguments):
        sys.exit(status)
