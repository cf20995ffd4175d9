"""Loads an encoder from Hugging Face or a folder, and refuses one that would give nonsense."""

import json
from pathlib import Path
from typing import Any

from thinc.api import get_torch_default_device

from ..errors import C2FError
from .hub import loading
from .published import revision_of
from .type_model import find_type_model

_LFS_POINTER = b"version https://git-lfs"
_WEIGHT_SUFFIXES = (".safetensors", ".bin")


def load_checkpoint(source: str) -> Any:
    """The shim of spacy-transformers, with a type model's adapter merged in."""
    from spacy_transformers.data_classes import HFObjects
    from spacy_transformers.layers.hf_shim import HFShim

    adapter = find_type_model(source)
    tokenizer, network = load_pretrained(adapter.base.source if adapter else source)
    if adapter:
        adapter.merge_into(network)
    file = getattr(tokenizer, "vocab_file", None)
    return HFShim(HFObjects(tokenizer, network, Path(file).read_bytes() if file else None))


def load_pretrained(source: str) -> tuple[Any, Any]:
    """A fast tokenizer, and the encoder in float32 on the default device."""
    from transformers import AutoConfig, AutoModel, AutoTokenizer

    _refuse_pointers(Path(source))
    version: dict[str, Any] = {"revision": revision_of(source)}
    with loading(source):
        if AutoConfig.from_pretrained(source, **version).is_encoder_decoder:
            raise C2FError(
                f"'{source}' is an encoder-decoder model. Give an encoder, such as a BERT."
            )
        tokenizer = AutoTokenizer.from_pretrained(source, **version)
        # With kernels, training on a GPU would download code.
        network, report = AutoModel.from_pretrained(
            source,
            dtype="float32",
            output_loading_info=True,
            ignore_mismatched_sizes=True,
            use_kernels=False,
            **version,
        )
    wrong = [*report["missing_keys"], *(mismatch[0] for mismatch in report["mismatched_keys"])]
    # The pooler is never used.
    if wrong := sorted(name for name in wrong if not name.startswith("pooler.")):
        raise C2FError(
            f"The weights of '{source}' do not match its config.json: {wrong[0]} is missing or has "
            "another size. Copy the whole model again."
        )
    if not getattr(tokenizer, "is_fast", False):
        raise C2FError(
            f"'{source}' has only a slow tokenizer, which gives no character offsets. Use a model "
            "that has a tokenizer.json."
        )
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise C2FError(
            f"'{source}' has no tokenizer files. Save its tokenizer there too, with "
            "`tokenizer.save_pretrained`."
        )
    return tokenizer, network.float().to(get_torch_default_device()).eval()


def _refuse_pointers(folder: Path) -> None:
    for file in folder.glob("*") if folder.is_dir() else ():
        is_small = file.suffix in _WEIGHT_SUFFIXES and file.stat().st_size < 1000
        if is_small and file.read_bytes().startswith(_LFS_POINTER):
            raise C2FError(
                f"{file} is a Git LFS pointer, not the weights. Run `git lfs pull` in that folder."
            )


def sentence_recipe(source: str) -> tuple[bool, str]:
    """Whether a sentence-transformers model pools by its first wordpiece, and its usual prompt."""
    from transformers.utils import cached_file

    def settings(name: str) -> dict[str, Any]:
        lenient = {
            f"_raise_exceptions_for_{k}": False for k in ("missing_entries", "connection_errors")
        }
        file = cached_file(source, name, revision=revision_of(source), **lenient)
        return json.loads(Path(file).read_text(encoding="utf-8")) if file else {}

    pooling, config = (
        settings("1_Pooling/config.json"),
        settings("config_sentence_transformers.json"),
    )
    is_first = pooling.get("pooling_mode_cls_token") or pooling.get("pooling_mode") == "cls"
    return bool(is_first), (config.get("prompts") or {}).get(config.get("default_prompt_name"), "")
