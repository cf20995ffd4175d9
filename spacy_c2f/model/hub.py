"""Loading Hugging Face models, and the fingerprints of their weights."""

import hashlib
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import torch

from ..errors import C2FError, option
from .folders import is_alias


@contextmanager
def loading(source: str) -> Iterator[None]:
    """Wrap `from_pretrained` calls: mute their reports, and explain a failure."""
    from transformers.utils import logging  # slow to import, and tagging does not need it

    if is_alias(source):
        raise C2FError(
            "The pipeline was made with a model from a folder, and this machine has no record of "
            f"where that is. Give the folder with {option('name_model')}, or with "
            f"{option('encoder')} if the fit has to load its encoder again."
        )
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    except C2FError:
        raise
    except (OSError, ValueError) as error:
        raise C2FError(
            f"Cannot load the model '{source}'. Check its name, or, on a machine with no network, "
            f"give a folder that holds it. Hugging Face said: {str(error).partition(chr(10))[0]}"
        ) from error
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


def fingerprint_weights(network: torch.nn.Module) -> str:
    """The same for one model by name, from a folder and from a saved pipeline."""
    return fingerprint_tensors(network.named_parameters())


def fingerprint_tensors(named: Iterable[tuple[str, torch.Tensor]]) -> str:
    digest = hashlib.sha256()
    for name, weights in sorted(named):
        # The pooler is unused, and random where the checkpoint has none.
        if not name.startswith("pooler.") and weights.is_floating_point():
            content = weights.detach().cpu().float().contiguous().numpy().data
            digest.update(zlib.crc32(content).to_bytes(4))
    return digest.hexdigest()[:16]
