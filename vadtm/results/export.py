"""A run's folder of results: the saved model, the tables as CSV files, and the report."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from vadtm.errors import VadtmError
from vadtm.files import replacing, write_text
from vadtm.results import storage
from vadtm.results.prevalence import grouping_columns
from vadtm.results.report import REPORT_FILE, write_report
from vadtm.results.typical import excerpts_of, typical_passages

if TYPE_CHECKING:
    import pandas as pd

    from vadtm.results.result import Result

FORMULA = r"^(\s*[=+\-@＝＋－＠]|[\t\r])"
NUMBER = r"^[+-]([0-9]+[.,]?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$"
SPLITS_FILE = "prevalence_by_column.csv"
TABLES = ("summary", "topics", "prevalence", "changes", "documents", "typical_documents")


def write_csv(frame: pd.DataFrame, path: str | Path) -> None:
    """UTF-8 that Excel recognises. Text that it would run as a formula gets a ' in front."""
    import polars as pl

    def defuse(text: pl.Expr) -> pl.Expr:
        runs = text.str.contains(FORMULA) & ~text.str.contains(NUMBER)
        return pl.when(runs).then("'" + text).otherwise(pl.when(text != "").then(text))

    # Columns go by number, since polars reads some names as patterns.
    table = pl.from_pandas(frame.set_axis([str(i) for i in range(frame.shape[1])], axis=1))
    texts = [name for name, kind in table.schema.items() if kind in (pl.String, pl.Categorical)]
    header = pl.DataFrame([list(map(str, frame.columns))], table.columns, orient="row")
    with replacing(Path(path)) as partial, partial.open("wb") as file:
        for part, names in ((header, header.columns), (table, texts)):
            safe = part.with_columns(defuse(pl.col(n).cast(pl.String)).alias(n) for n in names)
            safe.write_csv(file, include_header=False, include_bom=part is header)


def write_results(result: Result, folder: str | Path, excerpts: bool = True) -> None:
    """Without `excerpts`, no file in the folder quotes the documents' text."""
    import pandas as pd

    folder = Path(folder)
    result.save(folder / storage.MODEL_FILE)
    typical = result.typical_documents(by_slice=True)
    tables = [result.summary(), result.topics(), result.prevalence(), result.changes()]
    tables += [result.documents(), typical if excerpts else typical.drop(columns="excerpt")]
    for name, table in zip(TABLES, tables, strict=True):
        write_csv(table, folder / f"{name}.csv")
    if splits := [_split(result, name) for name in grouping_columns(result)]:
        write_csv(pd.concat(splits), folder / SPLITS_FILE)
    if excerpts:
        _write_excerpts(result, folder / storage.EXCERPTS_FILE)
    else:
        (folder / storage.EXCERPTS_FILE).unlink(missing_ok=True)
    write_report(result, folder / REPORT_FILE, excerpts)


def _split(result: Result, column: str) -> pd.DataFrame:
    table = result.prevalence(by=column)
    table = table.rename(columns={table.columns[3]: "value"})
    table.insert(3, "column", column)
    return table


def _write_excerpts(result: Result, path: Path) -> None:
    """Hidden topics' are kept too, so that they can be shown again."""
    chosen = [typical_passages(result, topic, 3, by_slice=True) for topic in result.labels]
    passages = np.unique(np.concatenate(chosen))
    pairs = zip(passages.tolist(), excerpts_of(result, passages), strict=True)
    if found := [pair for pair in pairs if pair[1]]:
        saved = {"fit": storage.fingerprint(result), "excerpts": found}
        write_text(path, json.dumps(saved, ensure_ascii=False))


def refuse_other_results(result: Result, folder: Path) -> None:
    model = folder / storage.MODEL_FILE
    if model.is_file():
        taken = storage.read_header(model).get("fit") != storage.fingerprint(result)
    else:
        names = [REPORT_FILE, storage.EXCERPTS_FILE, SPLITS_FILE, *(f"{n}.csv" for n in TABLES)]
        taken = any((folder / name).exists() for name in names)
    if taken:
        raise VadtmError(f"{folder} holds other results, which would be lost. Choose a new folder.")
