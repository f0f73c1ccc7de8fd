"""One recording, saved in each form that people use. `columns` maps channel names to equally long arrays."""

import io
import re

import numpy as np


def rows(columns):
    """Plain comma-separated rows, with no header."""
    import pyarrow as pa
    from pyarrow import csv

    stream = io.BytesIO()
    csv.write_csv(pa.table(columns), stream, csv.WriteOptions(include_header=False))
    return stream.getvalue().decode()


def times(columns, rate):
    return np.arange(len(next(iter(columns.values())))) / rate


def clean(path, columns, rate):
    path.write_text(",".join(columns) + "\n" + rows(columns))


def german(path, columns, rate):
    """Semicolons, decimal commas, Windows-1252 and line ends, a title, a units row and trailing separators."""
    head = f"Prüfstand 3;;\nBediener: Süß\n\nZeit;{';'.join(columns)};\nms{';m/s²' * len(columns)};\n"
    body = rows({"time": np.round(times(columns, rate) * 1000, 6), **columns})
    body = body.replace(",", ";").replace(".", ",").replace("\n", ";\n")
    path.write_bytes((head + body).replace("\n", "\r\n").encode("cp1252"))


def unicode_text(path, columns, rate):
    """A spreadsheet's UTF-16 with tabs, here in capitals and with empty rows."""
    first, _, rest = rows(columns).partition("\n")
    empty = "," * (len(columns) - 1) + "\n"
    text = f"{','.join(columns).upper()}\n\n{first}\n{empty}{rest}{empty * 5}"
    path.write_bytes(text.replace(",", "\t").encode("utf-16"))


def indexed(path, columns, rate):
    """A BOM, an index with no name, and units in the names."""
    body = rows({"index": np.arange(len(times(columns, rate))), **columns})
    path.write_bytes(("," + ",".join(f'"{name} [V]"' for name in columns) + "\n" + body).encode("utf-8-sig"))


def padded(path, columns, rate):
    """Columns set apart by spaces, a time column, and no header."""
    body = rows({"time": np.round(times(columns, rate), 8), **columns})
    path.write_text("  " + body.replace(",", "   ").replace("\n", " \n  "))


def parquet(path, columns, rate):
    import pyarrow as pa
    from pyarrow.parquet import write_table

    write_table(pa.table(columns), path)


def npy(path, columns, rate):
    np.save(path, np.stack(list(columns.values()), axis=1))


def mat_struct(path, columns, rate):
    from scipy.io import savemat

    savemat(path, {"rig": {"signals": columns, "Fs": rate, "operator": "night shift"}})


def mat_73(path, columns, rate):
    import h5py

    with h5py.File(path, "w", userblock_size=512) as file:
        struct = file.create_group("rig", track_order=True)
        struct.attrs["MATLAB_class"] = np.bytes_("struct")
        for name, values in {**columns, "fs": np.array([rate])}.items():
            struct[name] = values[None]
        struct["operator"] = np.array([[ord(letter)] for letter in "night shift"], "u2")
        struct["operator"].attrs["MATLAB_class"] = np.bytes_("char")
    with path.open("r+b") as stream:
        stream.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def hdf5(path, columns, rate):
    import h5py

    with h5py.File(path, "w") as file:
        file["run/data"] = np.stack(list(columns.values()))
        file["run/data"].attrs.update(sample_rate=rate, channels=list(columns))


def wav(path, columns, rate):
    from scipy.io import wavfile

    wavfile.write(path, round(rate), np.stack(list(columns.values()), axis=1))


def tdms(path, columns, rate):
    from nptdms import ChannelObject, TdmsWriter

    with TdmsWriter(path) as writer:
        writer.write_segment([ChannelObject("run", n, v, {"wf_increment": 1 / rate}) for n, v in columns.items()])


def uff(path, columns, rate):
    """Dataset 58b, written by hand from the format's record list."""
    with path.open("wb") as stream:
        for node, (name, values) in enumerate(columns.items(), 1):
            data = values.astype("<f8").tobytes()
            axis = f"{0:10}{0:5}{0:5}{0:5} {'NONE':20} {'NONE':20}"
            records = [
                f"{58:6}b{1:6}{2:6}{11:12}{len(data):12}{0:6}{0:6}{0:12}{0:12}",
                *(name, "NONE", "NONE", "NONE", "NONE"),
                f"{1:5}{0:10}{0:5}{0:10} {'NONE':10}{node:10}{3:4} {'NONE':10}{0:10}{0:4}",
                f"{4:10}{len(values):10}{1:10}{0:13.5e}{1 / rate:13.5e}{0:13.5e}",
                *[axis] * 4,
            ]
            stream.write(("    -1\n" + "".join(f"{record:80}\n" for record in records)).encode() + data + b"    -1\n")


def xlsx(path, columns, rate):
    workbook(path, [list(columns), *np.stack(list(columns.values()), axis=1).tolist()])


def workbook(path, table):
    import openpyxl

    book = openpyxl.Workbook()
    for row in table:
        book.active.append([float(c) if re.fullmatch(r"[\d.]+", str(c)) else c for c in row])
    book.save(path)


FORMS = {
    clean: ".csv",
    german: ".csv",
    unicode_text: ".txt",
    indexed: ".csv",
    padded: ".txt",
    parquet: ".parquet",
    npy: ".npy",
    mat_struct: ".mat",
    mat_73: ".mat",
    hdf5: ".h5",
    wav: ".wav",
    tdms: ".tdms",
    uff: ".uff",
    xlsx: ".xlsx",
}
UNNAMED = {padded, npy, wav}
TIMED = {german, padded, mat_struct, mat_73, hdf5, wav, tdms, uff}
