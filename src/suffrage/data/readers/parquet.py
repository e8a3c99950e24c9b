"""Parquet, in which a few bytes can stand for gigabytes."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet

from suffrage.data.limits import check_size, check_unpacked
from suffrage.data.readers.raw import RawTable
from suffrage.errors import UserError

USUAL_CELL = 100  # bytes. Text up to this long is within the limit on cells, however well it packs.
# Rows to measure at a time. Delta-encoded text cannot be read as a dictionary, so a batch of it takes its full room.
BATCH, DELTA_BATCH = 65_536, 256


def parquet_table(path: Path) -> RawTable:
    try:
        shape, schema = parquet.read_metadata(path), parquet.read_schema(path)
        check_size(shape.num_rows, shape.num_columns)
        flat = [field.name for field in schema if not pa.types.is_nested(field.type)]
        _check_unpacked(path, shape, flat)
        frame = pd.read_parquet(path, columns=flat if len(flat) < len(schema) else None)
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"this is not a whole Parquet file ({error})") from None
    notes = [f"left out column {name!r}, which holds nested values" for name in schema.names if name not in flat]
    return replace(RawTable.of_frame(frame.reset_index(drop=not any(frame.index.names))), notes=notes)


def _check_unpacked(path: Path, shape: Any, names: list[str]) -> None:
    """Text is measured as dictionaries and their indices, so that a repeated value takes its room only once."""
    groups = map(shape.row_group, range(shape.num_row_groups))
    chunks = [group.column(at) for group in groups for at in range(shape.num_columns)]
    usual = USUAL_CELL * shape.num_rows
    check_unpacked(path, sum(chunk.total_uncompressed_size for chunk in chunks) - usual * shape.num_columns)
    texts = sorted({chunk.path_in_schema for chunk in chunks if "BYTE_ARRAY" in chunk.physical_type} & set(names))
    deltas = {chunk.path_in_schema for chunk in chunks if any("DELTA" in encoding for encoding in chunk.encodings)}
    size = -usual * len(texts)
    batch_size = DELTA_BATCH if deltas & set(texts) else BATCH
    with parquet.ParquetFile(path, read_dictionary=[name for name in texts if name not in deltas]) as file:
        for batch in file.iter_batches(batch_size, columns=texts) if texts else ():
            size += sum(map(_unpacked_size, batch.columns))
            check_unpacked(path, size)


def _unpacked_size(cells: Any) -> int:
    if not pa.types.is_dictionary(cells.type):
        return int(cells.nbytes)
    return int(pc.sum(pc.binary_length(cells.dictionary).take(cells.indices)).as_py() or 0)
