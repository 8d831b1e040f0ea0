"""Writes tests/datafiles with the programs that people save test sets with.

Needs datasets, pandas, polars, openpyxl and XlsxWriter. A file's name begins with the records that it holds.
"""

import bz2
import gzip
import io
import lzma
import shutil
import tarfile
import zipfile
from pathlib import Path

import datasets
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import xlsxwriter

FOLDER = Path(__file__).resolve().parent.parent / "datafiles"
REVIEWS = {"text": ["A café, at last", "It was not good"], "label": [1, 0]}
CSV = pd.DataFrame(REVIEWS).to_csv(index=False).encode()
JSONL = pd.DataFrame(REVIEWS).to_json(orient="records", lines=True).encode()


def write_ipc(name: str, table: pa.Table, writer=pa.ipc.new_stream, compression: str | None = None) -> None:
    with writer(FOLDER / name, table.schema, options=pa.ipc.IpcWriteOptions(compression=compression)) as file:
        file.write_table(table, max_chunksize=1 if len(table) < 10 else None)


def write_zip(name: str, files: dict[str, bytes]) -> None:
    with zipfile.ZipFile(FOLDER / name, "w") as archive:
        for member, contents in files.items():
            archive.writestr(zipfile.ZipInfo(member), contents, zipfile.ZIP_DEFLATED)


def write_arrow() -> None:
    table = pa.table(REVIEWS)
    pq.write_table(table, FOLDER / "reviews.parquet", row_group_size=1)
    pd.DataFrame(REVIEWS, index=["b", "a"]).astype({"text": "category"}).to_parquet(FOLDER / "reviews-pandas.parquet")
    pl.DataFrame(REVIEWS).write_parquet(FOLDER / "reviews-polars.parquet")
    pl.DataFrame(REVIEWS).write_ipc(FOLDER / "reviews-polars.arrow")
    unmarked = pa.schema({"text": pa.binary(), "label": pa.uint8()})
    pq.write_table(table.cast(unmarked), FOLDER / "reviews-binary.parquet", compression="gzip")
    write_ipc("reviews.arrow", table)
    write_ipc("reviews.feather", table, pa.ipc.new_file, "lz4")

    label = datasets.ClassLabel(names=["bad", "good"])
    test = datasets.Dataset.from_dict(REVIEWS).cast_column("label", label)
    splits = datasets.DatasetDict(train=test.select([1]), test=test)
    splits.save_to_disk(FOLDER / "saved", num_shards={"train": 1, "test": 2})

    tag = datasets.ClassLabel(names=["O", "B-LOC"])
    features = datasets.Features(
        tokens=datasets.LargeList(datasets.Value("large_string")),
        ner_tags=datasets.List(tag),
        label=label,
        choices={"text": datasets.List(datasets.Value("string"), length=2)},
        messages=datasets.List({"role": datasets.Value("string"), "content": datasets.Json()}),
        score=datasets.Value("float32"),
        is_checked=datasets.Value("bool"),
        image=datasets.Value("binary"),
    )
    parts = [{"type": "text", "text": "In "}, {"type": "text", "text": "parts"}]
    nested = {
        "tokens": [["In", "Oslo"], []],
        "ner_tags": [[0, 1], []],
        "label": [1, -1],
        "choices": [{"text": ["a", "b"]}, {"text": ["c", "d"]}],
        "messages": [[{"role": "tool", "content": None}, {"role": "user", "content": parts}], None],
        "score": [0.1, float("nan")],
        "is_checked": [True, None],
        "image": [b"\x89PNG", None],
    }
    datasets.Dataset.from_dict(nested, features).to_parquet(FOLDER / "nested.parquet")
    languages = pa.array([[("en", "Yes"), ("de", "Ja")]], pa.map_(pa.string(), pa.string()))
    pq.write_table(pa.table({"translation": languages}), FOLDER / "map.parquet")


def write_workbooks() -> None:
    pd.DataFrame(REVIEWS).to_excel(FOLDER / "reviews-pandas.xlsx", engine="openpyxl")
    for name, options in {"reviews-shared.xlsx": {}, "reviews-inline.xlsx": {"constant_memory": True}}.items():
        with xlsxwriter.Workbook(FOLDER / name, options) as book:
            book.add_worksheet("Remarks").write("A1", "Collected in our shop.")
            sheet, bold = book.add_worksheet("Examples"), book.add_format({"bold": True})
            sheet.write("B1", "Our reviews")
            sheet.write_row("B3", ["text", "seen", None, "label"])
            sheet.write_rich_string("B4", "A", " ", bold, "café", ", at last")
            sheet.write_formula("E4", "=2-1", None, 1)
            sheet.write_row("B6", ["It was not good", True, None, 0.0])
            sheet.write_blank("H9", None, bold)
            hidden = book.add_worksheet("Old")
            hidden.write_column("A1", ["text", "Out of date"])
            hidden.hide()
    with xlsxwriter.Workbook(FOLDER / "cells.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["text", "number", "flag", "broken"])
        sheet.write_row("A2", [" a\r\nb _x0041_ & <c>", 0.1 + 0.7, False])
        sheet.write_formula("D2", "=1/0", None, "#DIV/0!")
    book = openpyxl.Workbook()
    book.active.title = "train"
    for sheet, text in ((book.active, "One"), (book.create_sheet("Test set"), "Two")):
        sheet.append(["text", "label"])
        sheet.append([text, 1])
    book.save(FOLDER / "sheets.xlsx")


def write_packed() -> None:
    first, second = JSONL.splitlines(keepends=True)
    (FOLDER / "reviews.jsonl.gz").write_bytes(gzip.compress(first, mtime=0) + gzip.compress(second, mtime=0))
    (FOLDER / "reviews.csv.bz2").write_bytes(bz2.compress(CSV))
    (FOLDER / "reviews.csv.xz").write_bytes(lzma.compress(CSV))
    (FOLDER / "reviews.csv.zst").write_bytes(pa.compress(CSV, "zstd", asbytes=True))
    clutter = {"Größe/": b"", "Größe/.DS_Store": b"\0", "__MACOSX/Größe/._a.csv": b"\0\5", "Größe/README.txt": b"Hi"}
    write_zip("reviews-mac.zip", clutter | {"Größe/a.csv": CSV})
    write_zip("reviews-workbook.zip", {"a.xlsx": (FOLDER / "reviews-pandas.xlsx").read_bytes()})
    write_zip(
        "splits.zip", {"set/train.tsv": b"text\tlabel\nOther\t1\n", "set/dev.csv.gz": gzip.compress(CSV, mtime=0)}
    )
    write_zip("document.zip", {"[Content_Types].xml": b"<Types/>", "word/document.xml": b"<document/>"})
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, contents in {"./._a.jsonl": b"\0\5", "./a.jsonl": JSONL}.items():
            member = tarfile.TarInfo(name)
            member.size = len(contents)
            archive.addfile(member, io.BytesIO(contents))
    (FOLDER / "reviews.tar.gz").write_bytes(gzip.compress(packed.getvalue(), mtime=0))


def write_bombs() -> None:
    """Each has a few kilobytes, and is past a limit."""
    mebibyte = "a" * 2**20
    members = gzip.compress(mebibyte.encode(), mtime=0) * 1025
    (FOLDER / "bomb.txt.gz.gz").write_bytes(gzip.compress(members, mtime=0))
    frames = pa.compress(mebibyte.encode() * 64, "zstd", asbytes=True) * 17
    (FOLDER / "bomb.txt.zst").write_bytes(pa.compress(frames, "zstd", asbytes=True))
    stated = io.BytesIO()
    with zipfile.ZipFile(stated, "w", zipfile.ZIP_BZIP2) as archive, archive.open("a.txt", "w") as file:
        for _ in range(1025):
            file.write(mebibyte.encode())
    (FOLDER / "bomb.zip").write_bytes(stated.getvalue())
    repeated = pa.DictionaryArray.from_arrays(pa.array([0] * 2000), pa.array([mebibyte]))
    pq.write_table(pa.table({"text": repeated}), FOLDER / "bomb-dictionary.parquet", compression="zstd")
    write_ipc("bomb-dictionary.arrow", pa.table({"text": repeated}), compression="zstd")
    pq.write_table(pa.table({"text": pa.nulls(10_000_001)}), FOLDER / "bomb-rows.parquet", row_group_size=2**24)
    nulls = pa.LargeListArray.from_arrays([0, 2**30], pa.nulls(2**30))
    write_ipc("bomb-list.arrow", pa.table({"text": nulls}))


if __name__ == "__main__":
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    write_arrow()
    write_workbooks()
    write_packed()
    write_bombs()
