"""Parquet files, a few rows at a time. Importing this needs the `parquet` extra."""

from ...errors import C2FError

try:
    import pyarrow  # noqa: F401
except ImportError:
    raise C2FError("Parquet files need pyarrow. Run: pip install pyarrow") from None
