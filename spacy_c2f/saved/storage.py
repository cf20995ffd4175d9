"""Writes and reads a component's files, with a manifest of their version and checksums."""

import json
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

import srsly
from spacy.pipeline import TrainablePipe

from ..errors import C2FError
from ..model.runtimes.host import torch_defaults
from .migrations import migrate
from .schema import FORMAT_VERSION, Files

MANIFEST = "manifest.json"


class StoredPipe(TrainablePipe):
    """Gives a component spaCy's four serialisation methods, from `dump` and `restore`."""

    def dump(self) -> Files:
        raise NotImplementedError

    def restore(self, files: Files) -> None:
        raise NotImplementedError

    def notice(self) -> Files:
        raise NotImplementedError

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return srsly.msgpack_dumps(self._sealed(exclude))

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        try:
            files: Any = srsly.msgpack_loads(bytes_data)
        except ValueError as error:
            raise self._damaged("the given bytes", "they cannot be unpacked") from error
        version, files = self._verified(files, "the given bytes")
        self._restore(version, files, exclude)
        return self

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        files = self._sealed(exclude)
        Path(path).mkdir(parents=True, exist_ok=True)
        # An earlier save may have had files that this one lacks, such as a list of names.
        for name in listed_files(Path(path)) - files.keys():
            (Path(path) / name).unlink(missing_ok=True)
        for name, content in files.items():
            (Path(path) / name).write_bytes(content)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        version, files = self._verified(_read_files(Path(path)), str(path))
        self._restore(version, files, exclude)
        return self

    @torch_defaults()
    def _restore(self, version: int, files: Files, exclude: Iterable[str]) -> None:
        """An excluded part stays as it is in this component."""
        migrate(files, version)
        if parts := _parts(exclude):
            files = {name: data for name, data in files.items() if Path(name).stem not in parts}
            files |= {name: data for name, data in self.dump().items() if Path(name).stem in parts}
        self.restore(files)

    @torch_defaults()
    def _sealed(self, exclude: Iterable[str]) -> Files:
        parts = _parts(exclude)
        files = {name: data for name, data in self.dump().items() if Path(name).stem not in parts}
        files |= self.notice()
        checksums = {name: zlib.crc32(content) for name, content in files.items()}
        manifest = {"format_version": FORMAT_VERSION, "crc32": checksums}
        return {**files, MANIFEST: json.dumps(manifest, indent=2).encode()}

    def _verified(self, files: Mapping[str, bytes], place: str) -> tuple[int, Files]:
        """Check the checksums. Return the format version, and the files in the manifest."""
        try:
            manifest = json.loads(files[MANIFEST])
            version = manifest["format_version"]
            is_newer = version > FORMAT_VERSION
            checksums = {} if is_newer else dict(manifest["crc32"])
        except (KeyError, TypeError, ValueError) as error:
            raise self._damaged(place, f"{MANIFEST} is missing or unreadable") from error
        if is_newer:
            raise C2FError(
                f"The component '{self.name}' in {place} has format version {version}, and this "
                f"spacy_c2f reads up to {FORMAT_VERSION}. Upgrade spacy_c2f."
            )
        for name, checksum in checksums.items():
            if name not in files or not _matches(name, files[name], checksum):
                raise self._damaged(place, f"{name} is missing or has changed")
        return version, {name: files[name] for name in checksums}

    def _damaged(self, place: str, cause: str) -> C2FError:
        return C2FError(
            f"The component '{self.name}' in {place} is damaged: {cause}. "
            "Copy or install the pipeline again."
        )


def listed_files(folder: Path) -> set[str]:
    """The files that one of our components wrote in the folder. Empty if it has no manifest."""
    try:
        listed = {MANIFEST, *json.loads((folder / MANIFEST).read_bytes())["crc32"]}
    except (OSError, ValueError, LookupError, TypeError):
        return set()
    return listed & {file.name for file in folder.iterdir()}


def _matches(name: str, content: bytes, checksum: int) -> bool:
    """Accept either line ending in a text file, since Git converts them on Windows."""
    forms = [content]
    if name.endswith((".json", ".txt")):
        unix = content.replace(b"\r\n", b"\n")
        forms += [unix, unix.replace(b"\n", b"\r\n")]
    return checksum in map(zlib.crc32, forms)


def _parts(exclude: Iterable[str]) -> set[str]:
    """The stems of the files to leave out. spaCy passes "vocab", which we never save."""
    return {"encoder" if name == "model" else name for name in exclude} - {"vocab"}


def _read_files(folder: Path) -> Files:
    return {file.name: file.read_bytes() for file in folder.glob("*") if file.is_file()}
