"""Writing output so that a failed or killed command leaves the earlier output whole."""

import ctypes
import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from spacy_c2f.errors import C2FError

_AT_FDCWD = -100
_EXCHANGE = 2  # RENAME_EXCHANGE on Linux, RENAME_SWAP on macOS


@contextmanager
def staged_file(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield an empty file beside `path`, with the same suffix, that replaces it on success."""
    check_output_file(path)
    with _writing(path):
        target = _resolve(path)
        staged = _new_sibling(target, "tmp")
        staged.touch(exist_ok=False)
    try:
        yield staged
        with _writing(path):
            staged.replace(target)
    finally:
        staged.unlink(missing_ok=True)


def write_text(path: str | os.PathLike[str], text: str) -> None:
    with staged_file(path) as staged:
        staged.write_text(text, encoding="utf-8")


@contextmanager
def staged_folder(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield an empty folder beside `path` that replaces it on success."""
    check_output_folder(path)
    with _writing(path):
        target = _resolve(path)
        staged = _new_sibling(target, "tmp")
        staged.mkdir()
    try:
        yield staged
        check_output_folder(path)  # files may have arrived in the meantime
        with _writing(path):
            if not target.exists():
                staged.rename(target)
            elif not _exchange(staged, target):
                _replace_in_two_steps(staged, target)
    finally:
        shutil.rmtree(staged, ignore_errors=True)


def check_output_folder(path: str | os.PathLike[str]) -> None:
    """Refuse a path that `staged_folder` could not, or should not, replace. Creates nothing."""
    with _writing(path):
        target = _resolve(path)
        if target.exists():
            if not target.is_dir():
                raise C2FError(f"The output {path} is a file. Name a folder for the pipeline.")
            is_pipeline = (target / "meta.json").is_file() and (target / "config.cfg").is_file()
            if not is_pipeline and any(target.iterdir()):
                raise C2FError(
                    f"The output folder {path} has files in it and is not a spaCy pipeline, so it "
                    "will not be replaced. Name a new or empty folder."
                )
            if Path.cwd().is_relative_to(target):
                raise C2FError(
                    f"The output folder {path} cannot be replaced while the command runs in it. "
                    "Name another folder."
                )
        _check_home(path)


def check_output_file(path: str | os.PathLike[str]) -> None:
    """Refuse a path that `staged_file` could not replace. Creates nothing."""
    with _writing(path):
        if Path(path).exists() and not Path(path).is_file():
            raise C2FError(f"The output {path} is a folder or a device. Name a file.")
        _check_home(path)


def _check_home(path: str | os.PathLike[str]) -> None:
    home = next(parent for parent in _resolve(path).parents if parent.exists())
    if not home.is_dir() or not os.access(home, os.W_OK | os.X_OK):
        raise C2FError(
            f"Cannot write {path}: {home} is not a writable folder. Name another output."
        )


@contextmanager
def _writing(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise C2FError(
            f"Cannot write {path}: {error.strerror or error}. Name another output."
        ) from None


def _resolve(path: str | os.PathLike[str]) -> Path:
    # Replacing what a link points to keeps the link, and stays on one file system.
    return Path(os.path.realpath(path))


def _new_sibling(target: Path, role: str) -> Path:
    if not target.parent.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
    return target.with_name(f".{target.stem[:40]}.{secrets.token_hex(4)}.{role}{target.suffix}")


def _exchange(first: Path, second: Path) -> bool:
    """Swap two folders in one step, and return whether the system could."""
    if sys.platform not in ("linux", "darwin"):
        return False
    libc = ctypes.CDLL(None)
    one, other = os.fsencode(first), os.fsencode(second)
    if hasattr(libc, "renameat2"):
        return libc.renameat2(_AT_FDCWD, one, _AT_FDCWD, other, _EXCHANGE) == 0
    return hasattr(libc, "renamex_np") and libc.renamex_np(one, other, _EXCHANGE) == 0


def _replace_in_two_steps(staged: Path, target: Path) -> None:
    """A kill between the two renames leaves the earlier output whole, under the backup's name."""
    backup = _new_sibling(target, "old")
    target.rename(backup)
    try:
        staged.rename(target)
    except BaseException:
        backup.rename(target)
        raise
    shutil.rmtree(backup, ignore_errors=True)
