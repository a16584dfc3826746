"""The stored corpus: a Parquet table with a row for each word. docs/reference/storage.md has the layout."""

from ruledsl.corpus.formats.stored.directory import FORMAT
from ruledsl.corpus.formats.stored.frames import from_frame, to_frame
from ruledsl.corpus.formats.stored.reader import read_stored
from ruledsl.corpus.formats.stored.writer import write_stored

__all__ = ["FORMAT", "from_frame", "read_stored", "to_frame", "write_stored"]
