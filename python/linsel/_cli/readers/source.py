"""The interface of a file format."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence

import pyarrow as pa


class Source(ABC):
    """A table of unparsed cells that can be read more than once."""

    name: str
    """The file, as messages refer to it."""
    column_names: list[str]
    notes: list[str]
    index_columns: Collection[int] = ()
    """The columns that hold row labels."""
    default_decimal: str | None = None
    """The decimal mark to assume if no cell determines it."""
    has_schema = False
    """Without one, the table may have blank, units or totals rows."""

    @abstractmethod
    def iter_batches(self, indices: Sequence[int]) -> Iterator[pa.RecordBatch]:
        """Yields every record, with each column named by its index.

        A source with a schema yields the columns at `indices`, and any other yields all columns.
        """
