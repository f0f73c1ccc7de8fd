"""Save a dataset again in each form that people use, and score every copy.

    python benchmarks/file_forms.py FOLDER

FOLDER holds a runs.csv over Parquet files. Each copy also gets its manifest in another form.
"""

import argparse
import csv
import io
import json
import sys
import tempfile
from pathlib import Path

import pyarrow.parquet

import rigbench

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import forms

MANIFESTS = {
    forms.german: ("", ";", "cp1252"),
    forms.unicode_text: ("Runs of the rig\n\n", "\t", "utf-16"),
    forms.indexed: ("", ",", "utf-8-sig"),
    forms.padded: ("", " ", "ascii"),
}


def save(source: Path, folder: Path, form) -> list[str]:
    """Write the copy, and return its channels' names."""
    rows = list(csv.DictReader((source / "runs.csv").read_text().splitlines()))
    for row in rows:
        table = pyarrow.parquet.read_table(source / row["file"])
        row["file"] = Path(row["file"]).with_suffix(forms.FORMS[form]).name
        columns = {name: table[name].to_numpy() for name in table.column_names}
        form(folder / row["file"], columns, float(row["sample_rate_hz"]))
        if form in forms.TIMED:
            row["sample_rate_hz"] = ""
        if form is forms.german:
            row["speed_rpm"] += ",0"
    cells = [[name.upper() for name in rows[0]], *(list(row.values()) for row in rows)]
    if form is forms.padded:
        cells = [[cell for cell, first in zip(row, cells[1], strict=True) if first] for row in cells]
    if form in MANIFESTS:
        title, delimiter, encoding = MANIFESTS[form]
        text = io.StringIO()
        csv.writer(text, delimiter=delimiter).writerows(cells)
        (folder / "runs.csv").write_bytes((title + text.getvalue()).encode(encoding))
    else:
        forms.workbook(folder / "runs.xlsx", cells)
    return table.column_names


def score(dataset: dict) -> float:
    results = rigbench.run(datasets=[dataset], methods=["xgboost"], protocols=["run-disjoint"], jobs=0, out=None)
    return round(results.records[0]["macro_f1"], 4)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    source = parser.parse_args().folder
    scores = {"original": score({"name": "manifest", "path": source})}
    for form in [form for form in forms.FORMS if form is not forms.xlsx]:  # Too slow to write at this size.
        with tempfile.TemporaryDirectory() as folder:
            names = save(source, Path(folder), form)
            given = {"names": names} if form in forms.UNNAMED else {}
            scores[form.__name__] = score({"name": "manifest", "path": folder, **given})
            print(form.__name__, scores[form.__name__], file=sys.stderr)
    print(json.dumps(scores, indent=2))


if __name__ == "__main__":
    main()
