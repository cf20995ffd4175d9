"""Lines of text from a file, with a message for each way that reading can fail."""

import re
from collections.abc import Iterator
from pathlib import Path

from spacy_c2f.data import limits
from spacy_c2f.errors import C2FError

_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")
_ENCODING_REMEDY = (
    "Save it as UTF-8, or name its encoding: --encoding cp1252 for Western European Windows text, "
    "--encoding utf-16 for what Windows calls Unicode (utf-16-le if it has no byte order mark)."
)


def read_lines(path: Path, encoding: str, keep_undecoded: bool = False) -> Iterator[str]:
    """Stream the lines, each with "\\n" for its line ending and without a byte order mark.

    With `keep_undecoded`, a bad byte spoils only its line, which `is_undecoded` then tells.
    """
    errors = "surrogateescape" if keep_undecoded else "strict"
    # Tools export a JSON array as a single line.
    is_array = path.suffix.lower() == ".json"
    longest = limits.MAX_DOCUMENT_SIZE if is_array else limits.MAX_LINE_CHARACTERS
    try:
        with path.open(encoding=encoding, errors=errors) as file:
            for number, line in enumerate(iter(lambda: file.readline(longest + 1), ""), 1):
                if "\0" in line:
                    raise C2FError(
                        f"{path}, line {number} holds NUL characters, so the file is not "
                        f"{encoding} text. {_ENCODING_REMEDY}"
                    )
                if len(line) > longest:
                    raise C2FError(
                        f"{path}, line {number} is over the limit of {longest:,} characters. "
                        "Put each record on a line of its own."
                    )
                yield line.lstrip("\ufeff")
    except LookupError:
        raise C2FError(
            f"Unknown encoding {encoding!r}. Give --encoding a name such as utf-8 or cp1252."
        ) from None
    except UnicodeError as error:
        raise C2FError(f"{path} is not {encoding} text ({error}). {_ENCODING_REMEDY}") from None
    except OSError as error:
        raise unreadable(path, error) from None


def is_undecoded(line: str) -> bool:
    return not line.isascii() and bool(_ESCAPED_BYTE.search(line))


def unreadable(path: Path, error: OSError) -> C2FError:
    return C2FError(f"Cannot read {path}: {error.strerror or error}. Check the path.")
