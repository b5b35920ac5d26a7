"""Data flows between files, beside the same jobs written by hand: python -m benchmarks.files [--quick] [PART...]

The parts are sales, loop, memory, layouts and documents. The first three time whole processes, and the others are
in CPU time.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl
import psutil
from lxml import etree

from benchmarks import file_jobs
from benchmarks.file_jobs import SALES
from tests.support import packages
from tests.support.flows import Flow
from tests.support.running import run


def process(*arguments):
    """Return the seconds, CPU seconds and peak megabytes of a Python process."""
    before, start = psutil.Process().cpu_times(), time.perf_counter()
    # An installed package has its bytecode, and so must a checkout.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    child = psutil.Popen([sys.executable, "-m", *map(str, arguments)], stdout=subprocess.DEVNULL, env=environment)
    peak = 0
    # Sampled, because the peak that the system keeps starts from that of this process.
    while child.poll() is None:
        peak = max(peak, child.memory_info().rss)
        time.sleep(0.005)
    if child.returncode:
        sys.exit(f"{arguments} failed")
    after = psutil.Process().cpu_times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return time.perf_counter() - start, cpu, peak / 2**20


def product(folder, package):
    (folder / "Job.dtsx").write_text(package)
    return process("ssisdb", "run", folder / "Job.dtsx")


def baseline(name, folder):
    return process("benchmarks.file_baselines", name, folder)


def seconds(work, *arguments, **keywords):
    """The CPU time of the better of two runs in this process."""
    times = []
    for _ in range(2):
        start = time.process_time()
        result = work(*arguments, **keywords)
        times.append(time.process_time() - start)
        assert getattr(result, "succeeded", True), result
    return min(times)


def show(work, ours, against, theirs, target="", unit="s"):
    print(
        f"{work:<40}{ours:>8.2f} {unit:<3} {against:<22}{theirs:>8.2f} {unit:<3}{ours / theirs:>7.2f}  {target}",
        flush=True,
    )


def sales(folder, scale):
    rows = 5_000_000 // scale
    file_jobs.sales(rows).write_csv(folder / "sales.csv", line_terminator="\r\n")
    file_jobs.products().write_csv(folder / "products.csv")

    def outputs():
        return hash((folder / "large.csv").read_bytes()), sorted((folder / "totals.csv").read_text().splitlines())

    ours, theirs = [], []
    for _ in range(3):
        ours.append(product(folder, file_jobs.sales_package(folder)))
        written = outputs()
        theirs.append(baseline("polars_sales", folder))
        assert outputs() == written, "the results differ"
    work = f"{rows:,} rows through five components"
    show(work, min(ours)[0], "Polars", min(theirs)[0], "<= 1.5")
    show("  in CPU time", min(ours)[1], "Polars", min(theirs)[1])
    pandas = baseline("pandas_sales", folder)
    show(work, min(ours)[0], "pandas", pandas[0], "<= 0.33")
    show("  in CPU time", min(ours)[1], "pandas", pandas[1])


def loop(folder, scale):
    files = 2000 // scale
    for name in ("in", "out"):
        (folder / name).mkdir()
    for number, rows in enumerate(file_jobs.sales(files * 300, 0).iter_slices(300)):
        rows.write_csv(folder / "in" / f"{number:04}.csv", line_terminator="\r\n")
    ours = product(folder, file_jobs.loop_package(folder))
    assert sum(file.read_text().count("\n") for file in (folder / "out").iterdir()) == files * 301
    theirs = baseline("pandas_loop", folder)
    show(f"Foreach over {files:,} files of 300 rows", ours[0], "pandas loop", theirs[0], "<= 5")
    show("  in CPU time", ours[1], "pandas loop", theirs[1])


def memory(folder, scale):
    rows, peaks, spilling = 1_000_000, [], []  # Fewer rows would not fill the flow's few batches.
    part = file_jobs.sales(rows)
    for times in (1, 10):
        with (folder / "in.csv").open("wb") as file:
            for number in range(times):
                part.with_columns(pl.col("id") + number * rows).write_csv(file, include_header=not number)
        peaks.append(product(folder, file_jobs.copy_package(folder / "in.csv", folder / "out.csv"))[2])
        if scale == 1:
            spilling.append(product(folder, file_jobs.blocking_package(folder / "in.csv", folder / "out.csv"))[2])
    show(f"peak memory, {rows * 10:,} rows", peaks[1], f"{rows:,} rows", peaks[0], "<= 1.2, and < 600 MB", "MB")
    if spilling:
        show("  through Sort and Aggregate", spilling[1], f"{rows:,} rows", spilling[0], "bounded", "MB")


def layouts(folder, scale):
    """Each against a plain file of as many fields or bytes."""
    rows = 500_000 // scale
    plain = file_jobs.sales(rows)
    accented = plain.with_columns(pl.col("customer").str.replace("Customer", "Société"))
    widths = [8, 10, 5, 3, 6, 22]
    padded = [pl.col(name).cast(pl.String).str.pad_start(width) for name, width in zip(SALES, widths, strict=True)]
    fixed = plain.select(pl.concat_str(padded)).write_csv(include_header=False, quote_style="never")
    headless = {"widths": widths, "ColumnNamesInFirstDataRow": False}
    skipped = {"ColumnNamesInFirstDataRow": False, "HeaderRowsToSkip": 1}
    long = plain.head(rows // 45).with_columns(pl.col("customer") + " Société & Fils." * 124)
    german = accented.write_csv(separator=";", decimal_comma=True, date_format="%d.%m.%Y")
    wide = pl.concat(
        [plain.slice(n * rows // 50, rows // 50).select(pl.all().name.suffix(str(n))) for n in range(50)],
        how="horizontal",
    )
    cases = {
        "plain": (plain.write_csv(), "ascii", {}),
        "code page 1252, with accents": (accented.write_csv(), "cp1252", {}),
        "UTF-8, with accents": (accented.write_csv(), "utf-8", {"CodePage": 65001}),
        "UTF-16": (accented.write_csv(), "utf-16", {"Unicode": True}),
        "German dates and numbers": (german, "cp1252", {"delimiter": ";", "locale_id": 1031}),
        "every field quoted": (plain.write_csv(quote_style="always"), "ascii", {}),
        "a delimiter of three characters": (
            plain.write_csv(separator="\t").replace("\t", "|~|"),
            "ascii",
            {"delimiter": "|~|"},
        ),
        "stray quotes and blank lines": (plain.write_csv().replace("777\n", '77"\n\n'), "ascii", {}),
        "line breaks in quoted fields": (plain.write_csv().replace(", Inc.", ",\nInc."), "ascii", {}),
        "every row short": (plain.write_csv(), "ascii", {"columns": SALES | {"note": "WSTR,9"}, **skipped}),
        "every row long": (plain.write_csv(quote_style="never", line_terminator=",x\n"), "ascii", skipped),
        "a quote inside every row": (
            plain.write_csv(quote_style="never").replace(", Inc.", "").replace("r ", 'r"'),
            "ascii",
            skipped,
        ),
        "rows end in a delimiter": (
            plain.write_csv(line_terminator=";\n", quote_style="never"),
            "ascii",
            {"row_delimiter": ";\r\n"},
        ),
        "strings of 2,000 characters": (long.write_csv(), "cp1252", {"columns": SALES | {"customer": "STR,8000,1252"}}),
        "ragged right": (fixed, "ascii", {"Format": "RaggedRight", **headless}),
        "fixed width": (fixed.replace("\n", ""), "ascii", {"Format": "FixedWidth", **headless}),
        "300 columns": (
            wide.write_csv(),
            "ascii",
            {"columns": dict(zip(wide.columns, [*SALES.values()] * 50, strict=True))},
        ),
        "writing code page 1252": (accented.write_csv(), "cp1252", {"written": {"qualifier": '"'}}),
        "writing UTF-16": (accented.write_csv(), "cp1252", {"written": {"delimiter": "|~|", "Unicode": True}}),
        "writing fixed widths": (
            accented.write_csv(),
            "cp1252",
            {"written": {"Format": "RaggedRight", "widths": widths}},
        ),
        "prices as floats": (plain.write_csv(), "ascii", {"columns": SALES | {"price": "R8"}}),
        "half the rows are errors": (file_jobs.sales(rows, 0.5).write_csv(), "ascii", {}),
    }
    times = {}
    for name, (text, encoding, options) in cases.items():
        (folder / "in.csv").write_bytes(text.encode(encoding))
        times[name] = seconds(run, file_jobs.copy_package(folder / "in.csv", folder / "out.csv", **options))
        if name != "plain":
            show(name, times[name], "the plain file", times["plain"], "<= 3")


def documents(folder, scale):
    import pandas as pd

    rows = file_jobs.sales(50_000 // scale, 0)
    rows.write_csv(folder / "in.csv")
    frame, book, document = pd.read_csv(folder / "in.csv", parse_dates=["day"]), folder / "a.xlsx", folder / "a.xml"
    manager = packages.connection("book", "EXCEL", f"Data Source={book};")

    flow = Flow()
    cells = flow.component("ExcelDestination", connection="book", OpenRowset="Sheet1$").input(
        flow.read_file(folder / "in.csv", SALES, qualifier='"')
    )
    for name in SALES:
        cells.column(name, external=True)

    def export():
        frame.head(0).to_excel(book, index=False)
        return flow.run(manager)

    theirs = seconds(frame.to_excel, folder / "b.xlsx", index=False)
    show(f"{rows.height:,} rows to Excel", seconds(export), "pandas and XlsxWriter", theirs, "<= 3")

    def reading(kind, **settings):
        flow = Flow()
        output = flow.component(kind, **settings).output("row")
        for name, type in SALES.items():
            output.column(name, type, external=True)
        flow.write_file(output, folder / "out.csv", delimiter="|")
        taken = seconds(flow.run, manager)
        assert (folder / "out.csv").read_text().count("\n") == rows.height + 1
        return taken

    theirs = seconds(pd.read_excel, book, engine="calamine")
    show(
        f"{rows.height:,} rows from Excel",
        reading("ExcelSource", connection="book", OpenRowset="Sheet1$"),
        "pandas and calamine",
        theirs,
        "<= 3",
    )
    root = etree.Element("rows")
    for values in rows.iter_rows():
        row = etree.SubElement(root, "row")
        for name, value in zip(SALES, values, strict=True):
            etree.SubElement(row, name).text = str(value)
    document.write_bytes(etree.tostring(root))
    theirs = seconds(pd.read_xml, document)
    show(
        f"{rows.height:,} rows from XML",
        reading("XmlSourceAdapter", XMLData=str(document)),
        "pandas and lxml",
        theirs,
        "<= 3",
    )


def main():
    parts = {part.__name__: part for part in (sales, loop, memory, layouts, documents)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a tenth of the rows")
    parser.add_argument("parts", nargs="*")
    arguments = parser.parse_args()
    print(f"{'work':<40}{'ssisdb':>8}     {'baseline':<34}{'ratio':>7}  target")
    for name in arguments.parts or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder), 10 if arguments.quick else 1)


if __name__ == "__main__":
    main()
