"""Lines of text from a file, with a message for each way that reading can fail."""

import re
from collections.abc import Iterator
from pathlib import Path

from ..errors import C2FError, option
from . import limits

_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")


def read_lines(path: Path, encoding: str, keep_bad: bool = False) -> Iterator[str]:
    """Stream the lines, each with "\\n" for its line ending and without a byte order mark.

    With `keep_bad`, a bad line is no error, and the caller must ask `find_fault` about each.
    """
    errors = "surrogateescape" if keep_bad else "strict"
    longest = _longest_line(path)
    try:
        with path.open(encoding=encoding, errors=errors) as file:
            pieces = iter(lambda: file.readline(longest + 1), "")
            for number, line in enumerate(pieces, 1):
                if not keep_bad and ("\0" in line or len(line) > longest):
                    raise C2FError(f"{path}, line {number} {find_fault(path, line, encoding)}")
                if len(line) > longest and not line.endswith("\n"):
                    next((piece for piece in pieces if piece.endswith("\n")), None)
                yield line if len(line) > longest else line.lstrip("\ufeff")
    except LookupError:
        raise C2FError(
            f"Unknown encoding {encoding!r}. Give {option('encoding')} a name such as utf-8 or "
            "cp1252."
        ) from None
    except UnicodeError as error:
        raise C2FError(f"{path} is not {encoding} text ({error}). {_remedy()}") from None
    except OSError as error:
        raise unreadable(path, error) from None


def find_fault(path: Path, line: str, encoding: str) -> str | None:
    """Why this line of a file is not text, if it is not."""
    if len(line) > (longest := _longest_line(path)):
        return f"is over the limit of {longest:,} characters. Put each record on a line of its own."
    if "\0" in line:
        return f"has a NUL character. Remove it, unless the file is not {encoding}. {_remedy()}"
    if not line.isascii() and _ESCAPED_BYTE.search(line):
        return f"is not {encoding} text. {_remedy()}"
    return None


def _longest_line(path: Path) -> int:
    # Tools export a JSON array as a single line.
    is_array = path.suffix.lower() == ".json"
    return limits.MAX_DOCUMENT_SIZE if is_array else limits.MAX_LINE_CHARACTERS


def files_below(folder: Path, suffix: str) -> list[Path]:
    """The files with this suffix, in order, without hidden ones."""
    return [
        file
        for file in sorted(folder.rglob(f"*{suffix}"))
        if file.is_file() and not any(p.startswith(".") for p in file.relative_to(folder).parts)
    ]


def unreadable(path: Path, error: OSError) -> C2FError:
    return C2FError(f"Cannot read {path}: {error.strerror or error}. Check the path.")


def _remedy() -> str:
    return (
        f"Save the file as UTF-8, or name its encoding: {option('encoding', 'cp1252')} for Western "
        f"European Windows text, {option('encoding', 'utf-16')} for what Windows calls Unicode "
        "(utf-16-le if it has no byte order mark)."
    )
