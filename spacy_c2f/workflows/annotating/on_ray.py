"""Runs a pipeline over chunks of texts with Ray Data. Importing this needs the `ray` extra."""

import json
import logging
import os
import secrets
import site
import tempfile
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from spacy.language import Language

from ...errors import C2FError
from .tagging import Answer, Chunk, PipelineSource, tag_chunk

try:
    import ray
    import ray.data
    from ray._private import ray_constants
except ImportError:
    raise C2FError('--ray needs Ray Data. Run: pip install "ray[data]"') from None

# About one chunk, so that Ray can hand the chunks out one by one.
_BLOCK_BYTES = 2**17


def tag_chunks_on_ray(
    source: PipelineSource, read: Callable[[], Iterable[Chunk]], workers: int, address: str
) -> Generator[list[Answer], None, None]:
    """In order. `read` runs on this machine, so the others need the pipeline and no other file."""
    on_gpu = source.gpu_id >= 0
    name = str(Path(source.name).resolve()) if Path(source.name).exists() else source.name
    # Ray shows each worker its own GPU as the first.
    source = replace(source, name=name, gpu_id=0 if on_gpu else -1)
    with _connected(address, workers):
        logging.getLogger("ray.data").setLevel(logging.ERROR)
        start = ray.data.from_items([0])
        context = start.context
        context.execution_options.preserve_order = True
        context.target_max_block_size = _BLOCK_BYTES
        context.enable_progress_bars = context.print_on_execution_start = False
        chunks = start.flat_map(
            lambda _: ({"json": json.dumps(chunk)} for chunk in read()),
            num_cpus=0,
            label_selector={"ray.io/node-id": ray.get_runtime_context().get_node_id()},
        )
        tagged = chunks.map(
            _Worker,
            fn_constructor_args=(source,),
            compute=ray.data.ActorPoolStrategy(min_size=1, max_size=workers, initial_size=workers),
            num_cpus=1,
            num_gpus=int(on_gpu),
        )
        for row in tagged.iter_rows():
            answers = json.loads(row["json"])
            if isinstance(answers, str):
                raise C2FError(answers)
            yield answers


class _Worker:
    def __init__(self, source: PipelineSource) -> None:
        self._source = source

    @cached_property
    def _nlp(self) -> Language:
        return self._source.open()

    def __call__(self, row: dict[str, str]) -> dict[str, str]:
        try:
            return {"json": json.dumps(tag_chunk(self._nlp, json.loads(row["json"])))}
        except C2FError as error:
            # Raised here, the message would reach the user under pages of Ray's traceback.
            return {"json": json.dumps(str(error))}


@contextmanager
def _connected(address: str, workers: int) -> Iterator[None]:
    """A connection that the caller has opened is used, and left open."""
    if ray.is_initialized():
        yield
        return
    with tempfile.TemporaryDirectory() as home, _environment({}):
        try:
            if address == "local":
                # Ray would keep this in the home folder, which differs between its processes here.
                os.environ["RAY_AUTH_TOKEN"] = secrets.token_hex()
                _start_private_instance(workers, Path(home))
            else:
                _join(address)
            yield
        finally:
            ray.shutdown()


def _join(address: str) -> None:
    remedy = "Run on one of the cluster's machines with --ray auto, or give --ray local."
    if "://" in address:
        raise C2FError(f"Ray Data does not work through the client address {address}. {remedy}")
    try:
        ray.init(address, logging_level=logging.WARNING)
    except (ConnectionError, ValueError) as error:
        raise C2FError(f"Cannot reach a Ray cluster at '{address}' ({error}). {remedy}") from None


def _start_private_instance(workers: int, home: Path) -> None:
    """One that listens on 127.0.0.1 alone, and contacts no other address.

    Even with usage statistics off, Ray asks the cloud's metadata service where it runs, unless the
    home folder holds a cluster config. And it swaps 127.0.0.1 for the machine's public address,
    unless it is told that there will be no cluster.
    """
    (home / "ray_bootstrap_config.yaml").write_text("{}", encoding="utf-8")
    own_home = str(Path.home())
    variables = {
        "HOME": str(home),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        # Below this level, Ray reports an error about its own actors in every run.
        "RAY_BACKEND_LOG_LEVEL": "fatal",
        # Python finds the packages of `pip install --user` through the home folder.
        "PYTHONUSERBASE": site.getuserbase(),
    }
    with _environment(variables), ExitStack() as undo:
        # Ray read RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER when it was imported.
        undo.callback(
            setattr, ray_constants, "ENABLE_RAY_CLUSTER", ray_constants.ENABLE_RAY_CLUSTER
        )
        ray_constants.ENABLE_RAY_CLUSTER = False
        ray.init(
            "local",
            num_cpus=workers,
            include_dashboard=False,
            logging_level=logging.WARNING,
            runtime_env={"env_vars": {"HOME": own_home}},
            _node_ip_address="127.0.0.1",
        )


@contextmanager
def _environment(variables: dict[str, str]) -> Iterator[None]:
    """Set these variables. Afterwards undo that, and every change that the block made."""
    before = dict(os.environ)
    try:
        os.environ.update(variables)
        yield
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before)
