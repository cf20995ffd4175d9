"""The answers so far, kept on disk so that a killed run goes on where it stopped."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ...errors import C2FError
from ..output import writing

GOES_ON = " With the same output, the command goes on where it stopped."


class Journal:
    """A line that says which run it belongs to, then a line of answers for each chunk."""

    def __init__(self, path: Path, identity: Any) -> None:
        self._path = path
        self._header = header = json.dumps(identity).encode() + b"\n"
        self.count = 0
        """How many answers it holds."""
        path.touch()
        with path.open("r+b") as file:
            first = file.readline()
            if first and first[:1] != header[:1]:
                raise C2FError(f"{path} has the name of this run's progress file. Move it away.")
            self.was_stale = first not in (header, b"")
            if first != header:
                return
            end = len(header)
            for line in file:
                if (answers := _whole(line)) is None:
                    break
                self.count, end = self.count + len(answers), end + len(line)
            file.truncate(end)

    def add(self, answers: list[Any]) -> None:
        # Another run's answers stay until now, so that a mistyped command does not destroy them.
        with writing(self._path, GOES_ON), self._path.open("ab" if self.count else "wb") as file:
            if not self.count:
                file.write(self._header)
            file.write(json.dumps(answers).encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())
        self.count += len(answers)

    def __iter__(self) -> Iterator[Any]:
        with self._path.open("rb") as file:
            file.readline()
            for line in file:
                yield from json.loads(line)


def _whole(line: bytes) -> list[Any] | None:
    try:
        return json.loads(line) if line.endswith(b"\n") else None
    except ValueError:
        return None


@contextmanager
def journal_for(output: Path, identity: Any) -> Iterator[Journal]:
    """The journal lies beside `output`, and is deleted once the block has ended well."""
    path = output.with_name(f"{output.name}.progress")
    with writing(output):
        path.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(f"{path}.lock")
        try:
            lock.acquire(timeout=0)
        except Timeout:
            raise C2FError(
                f"Another run is writing {output}. Wait, or name another output."
            ) from None
    try:
        with writing(output):
            journal = Journal(path, identity)
        try:
            yield journal
        except BaseException:
            if not journal.count and not journal.was_stale:
                path.unlink()
            raise
        path.unlink()
    finally:
        lock.release()
        Path(lock.lock_file).unlink(missing_ok=True)
