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
from pathlib import Path

from ...errors import C2FError, option
from .tagging import Answer, Chunk, PipelineSource

try:
    import ray
    import ray.data
    from ray._private import ray_constants
    from ray._raylet import AuthenticationTokenLoader  # type: ignore[attr-defined]

    from .ray_worker import Attempts, Worker
except ImportError:
    raise C2FError(f'{option("ray")} needs Ray Data. Run: pip install "ray[data]"') from None

# About one chunk, so that Ray can hand the chunks out one by one.
_BLOCK_BYTES = 2**17


def tag_chunks_on_ray(
    source: PipelineSource, read: Callable[[], Iterable[Chunk]], workers: int, address: str
) -> Generator[list[Answer], None, None]:
    """Yield the answers in order. `read` runs here, so other machines need only the pipeline."""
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
        here = {"ray.io/node-id": ray.get_runtime_context().get_node_id()}
        attempts = Attempts.options(label_selector=here).remote()  # type: ignore[attr-defined]
        chunks = start.flat_map(
            lambda _: ({"number": n, "json": json.dumps(chunk)} for n, chunk in enumerate(read())),
            num_cpus=0,
            label_selector=here,
        )
        tagged = chunks.map(
            Worker,
            fn_constructor_args=(source, attempts),
            compute=ray.data.ActorPoolStrategy(min_size=1, max_size=workers, initial_size=workers),
            num_cpus=1,
            num_gpus=int(on_gpu),
        )
        try:
            for number, row in enumerate(tagged.iter_rows()):
                # A task that Ray repeats may cut its output into other blocks than before.
                if row["number"] != number:
                    raise C2FError("Ray lost the order of the texts. Run again to go on.")
                answers = json.loads(row["json"])
                if isinstance(answers, str):
                    raise C2FError(answers)
                yield answers
        finally:
            ray.kill(attempts)


@contextmanager
def _connected(address: str, workers: int) -> Iterator[None]:
    """A connection that the caller has opened is used, and left open."""
    if ray.is_initialized():
        yield
        return
    # Ray remembers a token for the whole process, and each private instance has another.
    forget_token = AuthenticationTokenLoader.instance().reset_cache
    with tempfile.TemporaryDirectory() as home, _environment({}):
        try:
            forget_token()
            if address == "local":
                # Ray would keep this in the home folder, which differs between its processes here.
                os.environ["RAY_AUTH_TOKEN"] = secrets.token_hex()
                _start_private_instance(workers, Path(home))
            else:
                _join(address)
            yield
        finally:
            ray.shutdown()
            forget_token()


def _join(address: str) -> None:
    remedy = (
        f"Run on one of the cluster's machines with {option('ray', 'auto')}, or give "
        f"{option('ray', 'local')}."
    )
    if "://" in address:
        raise C2FError(f"Ray Data does not work through the client address {address}. {remedy}")
    try:
        ray.init(address, logging_level=logging.WARNING)
    except (ConnectionError, ValueError) as error:
        raise C2FError(f"Cannot reach a Ray cluster at '{address}' ({error}). {remedy}") from None


def _start_private_instance(workers: int, home: Path) -> None:
    """Start a Ray instance that listens on 127.0.0.1 alone, and contacts no other address.

    Even with usage statistics off, Ray asks the cloud's metadata service where it runs, unless the
    home folder holds a cluster config. And it swaps 127.0.0.1 for the machine's public address,
    unless it is told that there will be no cluster.
    """
    (home / "ray_bootstrap_config.yaml").write_text("{}", encoding="utf-8")
    user_home = str(Path.home())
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
            runtime_env={"env_vars": {"HOME": user_home}},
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
