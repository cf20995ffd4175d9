"""Limits on input, set well above real use so that a wrong file is refused quickly."""

MAX_TEXT_CHARACTERS = 1_000_000  # spaCy's own default
MAX_LINE_CHARACTERS = 50_000_000  # room for the longest text with an object for every token
MAX_DOCUMENT_SIZE = 500_000_000  # characters of a JSON array, or bytes of an unpacked workbook
MAX_NESTING = 100
MAX_SYMBOLS = 1_000  # between two spaces
