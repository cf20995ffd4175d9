"""Loading Hugging Face models, their fingerprints, and the precision that they run in."""

import hashlib
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from transformers.utils import logging

from ..errors import C2FError

_PRECISIONS = ("auto", "float32", "bfloat16", "int8")


@contextmanager
def loading(source: str) -> Iterator[None]:
    """Wrap `from_pretrained` calls: mute their reports, and explain a failure."""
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
    digest = hashlib.sha256()
    for name, weights in sorted(network.named_parameters()):
        # The pooler is unused, and random where the checkpoint has none.
        if not name.startswith("pooler."):
            digest.update(zlib.crc32(weights.detach().cpu().contiguous().numpy().data).to_bytes(4))
    return digest.hexdigest()[:16]


def check_precision(precision: str) -> None:
    if precision not in _PRECISIONS:
        raise C2FError(f"precision is '{precision}'. Use one of {', '.join(_PRECISIONS)}.")


def compute_dtype(precision: str, device: torch.device) -> torch.dtype:
    """What torch computes in. Emulated bf16 is slower than fp32, so "auto" avoids it."""
    if precision not in ("auto", "int8"):
        return getattr(torch, precision)
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def autocast(precision: str, device: torch.device) -> torch.autocast:
    enabled = compute_dtype(precision, device) == torch.bfloat16
    return torch.autocast(device.type, dtype=torch.bfloat16, enabled=enabled)
