"""Writing output so that a failed or killed command leaves the earlier output whole."""

import errno
import glob
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from ..errors import C2FError
from .foreign_files import carry_over

_NO_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def staged_file(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield an empty file beside `path`, with the same suffix, that replaces it on success."""
    check_output_file(path)
    with writing(path), _workspace(target := _resolve(path)) as staged:
        staged.touch(exist_ok=False)
        yield staged
        staged.replace(target)


def write_text(path: str | os.PathLike[str], text: str) -> None:
    with staged_file(path) as staged:
        staged.write_text(text, encoding="utf-8")


@contextmanager
def staged_folder(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield an empty folder for a pipeline, which on success replaces the pipeline at `path`.

    Any other files at `path` stay.
    """
    check_output_folder(path)
    with writing(path), _workspace(target := _resolve(path)) as staged:
        staged.mkdir()
        yield staged
        check_output_folder(path)  # files may have arrived in the meantime
        if not target.exists():
            staged.rename(target)
            return
        carry_over(target, staged)
        # No rename replaces a folder that has files. A kill between these two leaves the earlier
        # output as a backup, which the next run puts back.
        try:
            target.rename(_backup(staged))
            staged.rename(target)
        finally:
            _restore_backup(staged, target)


def check_output_folder(path: str | os.PathLike[str]) -> None:
    """Refuse a path that `staged_folder` could not, or should not, replace. Creates nothing."""
    with writing(path):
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
    with writing(path):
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
def writing(path: str | os.PathLike[str], sequel: str = "") -> Iterator[None]:
    """Report a failure of the disk as one to write `path`. `sequel` ends the message."""
    try:
        yield
    except OSError as error:
        remedy = "Free some space, or name" if error.errno in _NO_SPACE else "Name"
        raise C2FError(
            f"Cannot write {path}: {error.strerror or error}. {remedy} another output.{sequel}"
        ) from None


def _resolve(path: str | os.PathLike[str]) -> Path:
    # Replacing what a link points to keeps the link, and stays on one file system.
    return Path(os.path.realpath(path))


@contextmanager
def _workspace(target: Path) -> Iterator[Path]:
    """A hidden path beside `target`, locked so that other runs can tell it from a leftover."""
    if not target.parent.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
    stem = f".{target.stem[:40]}."
    pattern = f"{glob.escape(stem)}{'[0-9a-f]' * 8}.tmp{glob.escape(target.suffix)}.lock"
    for lock_file in list(target.parent.glob(pattern)):
        # The lock of a live run is taken, which is an OSError too.
        with suppress(OSError), _locked(leftover := lock_file.with_suffix(""), wait=False):
            _restore_backup(leftover, target)
    staged = target.with_name(f"{stem}{secrets.token_hex(4)}.tmp{target.suffix}")
    with _locked(staged, wait=True):
        yield staged


@contextmanager
def _locked(staged: Path, wait: bool) -> Iterator[None]:
    """Hold the lock on a staged path, and remove both at the end."""
    lock = FileLock(f"{staged}.lock")
    lock.acquire(blocking=wait)
    try:
        yield
    finally:
        if staged.is_dir():
            shutil.rmtree(staged, ignore_errors=True)
        else:
            staged.unlink(missing_ok=True)
        lock.release()
        Path(lock.lock_file).unlink(missing_ok=True)


def _restore_backup(staged: Path, target: Path) -> None:
    """Put the earlier output back if the new one never took its place, and else delete it."""
    backup = _backup(staged)
    if not staged.exists():
        shutil.rmtree(backup, ignore_errors=True)
    elif backup.exists() and not target.exists():
        backup.rename(target)


def _backup(staged: Path) -> Path:
    return staged.with_name(f"{staged.name}.old")
