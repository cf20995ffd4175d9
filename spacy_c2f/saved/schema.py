"""Format version 5: every file, JSON key and tensor name that a component saves.

The names are written out here, so that renaming an attribute cannot change them. Pipelines that
users have saved depend on each one. In a safetensors file, the tensors of the nth entry in the
JSON file beside it start with "n.". migrations.py reads the older versions.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import safetensors.torch
import srsly
import torch

from ..model.cosine import PrototypeNetwork
from ..model.encoder import Encoder, SavedEncoder
from ..model.finder import Finder
from ..model.folders import located, saved_name
from ..model.known_names import KnownNames
from ..model.memory import Memory, ModelIdentity, Prototypes
from ..model.mixture import Mixture
from ..model.split import Split
from ..model.tagger import EntityTagger
from ..model.tags import TagSet
from ..model.whitening import Whitening
from .taught import Mark, Options, Taught, TaughtLabel

Files = dict[str, bytes]
Tensors = dict[str, torch.Tensor]

FORMAT_VERSION = 5
# Each list is in the order of its class's constructor.
_HEAD_KEYS = ("tags", "strict", "touching")
_SPLIT_KEYS = ("parent", "children", "fingerprint", "settings")
_FINDER_KEYS = ("tags", "mined", "gives", "base", "reach", "fingerprint", "listed", "touching")
_MARK_KEYS = ("sentence", "start", "end", "name", "label", "found", "sampled")
_OPTION_KEYS = ("parent", "exhaustive", "use_names")
_PROTOTYPES = ("counts", "vectors", "readings")
_WHITENING = ("whitening.mean", "whitening.directions", "whitening.damping", "whitening.weights")
_MIXTURE = ("mixture.weights", "mixture.bias", "mixture.bar")


def dump_encoder(encoder: Encoder) -> Files:
    if (saved := encoder.dump()) is None:
        return {}
    source = saved.source and saved_name(saved.source)
    about = srsly.json_dumps({"source": source, "fingerprint": saved.fingerprint}).encode()
    return {
        "encoder.json": about,
        "encoder.msgpack": saved.about,
        "encoder.safetensors": saved.weights,
    } | ({"encoder.names": saved.knowledge} if saved.knowledge else {})


def restore_encoder(encoder: Encoder, files: Files) -> None:
    if "encoder.json" not in files:
        return encoder.restore(None)
    about = json.loads(files["encoder.json"])
    parts = files.pop("encoder.msgpack"), files.pop("encoder.safetensors")
    knowledge = files.pop("encoder.names", None)
    return encoder.restore(SavedEncoder(about["source"], about["fingerprint"], *parts, knowledge))


def dump_tagger(tagger: EntityTagger) -> Files:
    if not tagger.encoder.is_loaded:
        return {}
    about = named(_HEAD_KEYS, tagger.tags.tags, tagger.tags.strict, tagger.tags.touching)
    head = tagger.head.state_dict()
    return dump_encoder(tagger.encoder) | {
        "head.json": srsly.json_dumps(about).encode(),
        "head.safetensors": safetensors.torch.save(head),
    }


def restore_tagger(tagger: EntityTagger, files: Files) -> None:
    restore_encoder(tagger.encoder, files)
    if tagger.encoder.is_loaded:
        about, head = unpack("head", files)
        tagger.set_head(TagSet(*(about[key] for key in _HEAD_KEYS)), head)


def dump_parents(parents: Mapping[str, Sequence[str]]) -> Files:
    return {"parents.json": json.dumps(parents, indent=2).encode()}


def restore_parents(files: Files) -> dict[str, list[str]] | None:
    return json.loads(files["parents.json"]) if "parents.json" in files else None


def dump_memory(memory: Memory | None) -> Files:
    if memory is None:
        return {}
    about = {
        "labels": list(memory.prototypes),
        "fingerprint": memory.fingerprint,
        "reader": _dump_reader(memory.reader),
    }
    tensors = [
        named(_PROTOTYPES, prototypes.counts, prototypes.vectors.half(), prototypes.readings.half())
        for prototypes in memory.prototypes.values()
    ]
    return pack("memory", about, tensors)


def restore_memory(files: Files) -> Memory | None:
    if "memory.json" not in files:
        return None
    about, tensors = unpack("memory", files)
    prototypes = {
        label: Prototypes(*_take(tensors, index, _PROTOTYPES))
        for index, label in enumerate(about["labels"])
    }
    return Memory(prototypes, about["fingerprint"], _restore_reader(about["reader"]))


def _dump_reader(reader: ModelIdentity | None) -> list[str] | None:
    return [saved_name(reader.source), reader.fingerprint] if reader else None


def _restore_reader(saved: Sequence[str] | None) -> ModelIdentity | None:
    return ModelIdentity(located(saved[0]), saved[1]) if saved else None


def _with_type_model(settings: dict[str, Any], rename: Callable[[str], str]) -> dict[str, Any]:
    source = settings.get("type_model")
    return settings | {"type_model": rename(source)} if source else settings


def dump_splits(splits: Sequence[Split]) -> Files:
    about = [
        named(
            _SPLIT_KEYS,
            s.parent,
            s.children,
            s.fingerprint,
            _with_type_model(s.settings, saved_name),
        )
        | {"marked": sorted(s.marked.items())}
        for s in splits
    ]
    tensors = [
        {"points": split.points, **_whitening(split.whitening)}
        | named(_MIXTURE, split.mixture.weights, split.mixture.bias, split.mixture.bar)
        for split in splits
    ]
    return pack("splits", about, tensors)


def restore_splits(files: Files) -> list[Split] | None:
    if "splits.json" not in files:
        return None
    about, tensors = unpack("splits", files)
    splits = []
    for index, entry in enumerate(about):
        parent, children, fingerprint, settings = (entry[key] for key in _SPLIT_KEYS)
        settings = _with_type_model(settings, located)
        whitening = Whitening(*_take(tensors, index, _WHITENING))
        points, mixture = tensors[f"{index}.points"], Mixture(*_take(tensors, index, _MIXTURE))
        fitted = whitening, points, mixture, dict(entry["marked"])
        splits.append(Split(parent, tuple(children), fingerprint, settings, *fitted))
    return splits


def dump_pooled(pooled: Mapping[str, Sequence[str]]) -> Files:
    return {"pooled.json": json.dumps(pooled, indent=2).encode()} if pooled else {}


def restore_pooled(files: Files) -> dict[str, list[str]]:
    return json.loads(files.get("pooled.json", b"{}"))


def dump_names(names: KnownNames) -> Files:
    by_label: dict[str, list[str]] = {}
    for name, label in names:
        by_label.setdefault(label, []).append(name)
    return {"names.json": json.dumps(by_label, indent=2).encode()} if names else {}


def restore_names(files: Files) -> KnownNames:
    by_label = json.loads(files.get("names.json", b"{}"))
    return KnownNames((name, label) for label, names in by_label.items() for name in names)


def dump_taught(taught: Taught | None) -> Files:
    """Entry 0 is the marks. Entry n is the nth label's description, if it has one."""
    if taught is None:
        return {}
    labels, marked = taught.labels, taught.vectors
    about = {
        "labels": {
            label: {"parents": about.parents, "found_by": about.found_by, "share": about.share}
            | ({"listed": True} if about.listed else {})
            for label, about in labels.items()
        },
        "reader": _dump_reader(taught.reader),
        "options": named(_OPTION_KEYS, *taught.options),
        "marks": {key: [m[i] for m in taught.marks] for i, key in enumerate(_MARK_KEYS)},
    }
    tensors = [named(_PROTOTYPES, marked.counts, marked.vectors.half(), marked.readings.half())]
    for row in (label.described for label in labels.values()):
        tensors.append(named(_PROTOTYPES, row.counts, row.vectors, row.readings) if row else {})
    return pack("taught", about, tensors)


def restore_taught(files: Files) -> Taught | None:
    if "taught.json" not in files:
        return None
    about, tensors = unpack("taught", files)
    labels = {}
    for n, (label, entry) in enumerate(about["labels"].items(), start=1):
        row = Prototypes(*_take(tensors, n, _PROTOTYPES)) if f"{n}.counts" in tensors else None
        said = tuple(entry["parents"]), entry["found_by"], entry["share"]
        labels[label] = TaughtLabel(*said, row, entry.get("listed", False))
    return Taught(
        list(map(Mark, *(about["marks"][key] for key in _MARK_KEYS))),
        Prototypes(*_take(tensors, 0, _PROTOTYPES)),
        labels,
        _restore_reader(about["reader"]),
        Options(*(about["options"][key] for key in _OPTION_KEYS)),
    )


def dump_finders(finders: Sequence[Finder]) -> Files:
    about, tensors = [], []
    for f in finders:
        values = f.tags, f.mined, f.gives, f.base, f.reach, f.fingerprint, f.listed, f.touching
        about.append(named(_FINDER_KEYS, *values))
        tensors.append(_network_weights(f.network) | _whitening(f.network.whitening))
    return pack("finders", about, tensors)


def restore_finders(files: Files) -> list[Finder]:
    about, tensors = unpack("finders", files)
    finders = []
    for index, entry in enumerate(about):
        is_frozen = f"{index}.projection" in tensors
        whitening = Whitening(*_take(tensors, index, _WHITENING)) if is_frozen else None
        network = PrototypeNetwork(tensors[f"{index}.prototypes"].shape[1], whitening)
        for name, weights in _network_weights(network).items():
            weights.data = tensors[f"{index}.{name}"].clone()
        finders.append(Finder(network, *(entry[key] for key in _FINDER_KEYS)))
    return finders


def _network_weights(network: PrototypeNetwork) -> Tensors:
    """Only a network above a frozen encoder has a projection, and a whitening."""
    weights: Tensors = {"prototypes": network.prototypes, "scale": network.scale}
    if network.whitening:
        weights.update(projection=network.projection, offset=network.offset, gain=network.gain)
    return weights


def _whitening(fit: Whitening | None) -> Tensors:
    return named(_WHITENING, fit.mean, fit.directions, fit.damping, fit.weights) if fit else {}


def named(names: Sequence[str], *values: Any) -> dict[str, Any]:
    return dict(zip(names, values, strict=True))


def _take(tensors: Tensors, index: int, names: Sequence[str]) -> list[torch.Tensor]:
    return [tensors[f"{index}.{name}"].float() for name in names]


def pack(stem: str, about: Any, entries: Sequence[Tensors]) -> Files:
    # safetensors refuses tensors that share storage.
    tensors = {
        f"{index}.{name}": tensor.detach().cpu().contiguous().clone()
        for index, entry in enumerate(entries)
        for name, tensor in entry.items()
    }
    return {
        f"{stem}.json": json.dumps(about, indent=2).encode(),
        f"{stem}.safetensors": safetensors.torch.save(tensors),
    }


def unpack(stem: str, files: Files) -> tuple[Any, Tensors]:
    return json.loads(files[f"{stem}.json"]), safetensors.torch.load(files[f"{stem}.safetensors"])
