"""From a file in any format to a signal."""

import io
from pathlib import PurePath

import numpy as np

from rigbench.contracts.files import File
from rigbench.plugins.shared.readers.table import Column, Recording, Table


def read_table(file: File) -> Table:
    suffix, content = PurePath(file.name).suffix.lower(), io.BytesIO(file.read())
    if suffix == ".parquet":
        import pyarrow.parquet

        table = pyarrow.parquet.ParquetFile(content).read()
        return Table([Column(name, table[name].to_numpy()) for name in table.column_names])
    if suffix == ".mat":
        from scipy.io import loadmat

        array = next(value for name, value in loadmat(content).items() if not name.startswith("__"))
    elif suffix == ".npy":
        array = np.load(content)
    else:
        import pandas as pd

        named = content.getvalue()[:1].isalpha()
        frame = pd.read_csv(content, header=0 if named else None, float_precision="round_trip")
        return Table([Column(name if named else None, frame[name].to_numpy()) for name in frame])
    array = np.atleast_2d(array)
    return Table([Column(None, row) for row in (array.T if len(array) > array.shape[1] else array)])


def read_signal(file: File) -> Recording:
    columns = read_table(file).columns
    names = tuple(column.name or f"ch{number}" for number, column in enumerate(columns, 1))
    return Recording(np.stack([column.values for column in columns]), names, units=("",) * len(names))
