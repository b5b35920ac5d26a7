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
from functools import partial
from pathlib import Path

import polars as pl
import psutil

from benchmarks import file_jobs
from benchmarks.file_jobs import SALES
from benchmarks.timing import best, show, show_heading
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


def succeed(package):
    ran = run(package)
    assert ran.succeeded, ran


def cpu_seconds(work, *arguments):
    """The better of two runs in this process."""
    return best(2, work, *arguments, clock=time.process_time)


def lines_in(file):
    """A redirected row keeps its own line ending, so blank lines do not count."""
    with file.open("rb") as lines:
        return sum(not line.isspace() for line in lines)


def sales(folder, scale):
    rows = 5_000_000 // scale
    file_jobs.sales(rows).write_csv(folder / "sales.csv", line_terminator="\r\n")
    file_jobs.products().write_csv(folder / "products.csv")

    def take_outputs():
        large, totals, bad = files = [folder / f"{name}.csv" for name in ("large", "totals", "bad")]
        taken = hash(large.read_bytes()), sorted(totals.read_text().splitlines()), lines_in(bad)
        for file in files:
            file.unlink()
        return taken

    ours, theirs = [], {"Polars": [], "pandas": []}
    for _ in range(3):
        ours.append(product(folder, file_jobs.sales_package(folder)))
        written = take_outputs()
        for library, runs in theirs.items():
            runs.append(baseline(f"{library.lower()}_sales", folder))
            assert take_outputs() == written, f"the results of {library} differ"
    for library, target in ("Polars", "<= 1.5"), ("pandas", "<= 0.33"):
        show(f"{rows:,} rows through five components", min(ours)[0], library, min(theirs[library])[0], target)
        show("  in CPU time", min(ours)[1], library, min(theirs[library])[1])


def loop(folder, scale):
    files = 2000 // scale
    for name in ("in", "out"):
        (folder / name).mkdir()
    for number, rows in enumerate(file_jobs.sales(files * 300, 0).iter_slices(300)):
        rows.write_csv(folder / "in" / f"{number:04}.csv", line_terminator="\r\n")

    def take_outputs():
        """Each side writes into an empty folder."""
        taken = {file.name: file.read_text() for file in (folder / "out").iterdir()}
        for name in taken:
            (folder / "out" / name).unlink()
        return taken

    ours, written = product(folder, file_jobs.loop_package(folder)), take_outputs()
    theirs = baseline("pandas_loop", folder)
    assert len(written) == files and take_outputs() == written, "the results differ"
    show(f"Foreach over {files:,} files of 300 rows", ours[0], "pandas loop", theirs[0], "<= 5")
    show("  in CPU time", ours[1], "pandas loop", theirs[1])


def memory(folder, scale):
    rows, peaks, spilling = 1_000_000, [], []  # Fewer rows would not fill the flow's few batches.
    part = file_jobs.sales(rows)
    good = file_jobs.good_rows(part)
    for times in (1, 10):
        with (folder / "in.csv").open("wb") as file:
            for number in range(times):
                part.with_columns(pl.col("id") + number * rows).write_csv(file, include_header=not number)
        peaks.append(product(folder, file_jobs.copy_package(folder / "in.csv", folder / "out.csv"))[2])
        assert lines_in(folder / "out.csv") == good * times + 1
        if scale == 1:
            spilling.append(product(folder, file_jobs.blocking_package(folder / "in.csv", folder / "out.csv"))[2])
            assert lines_in(folder / "out.csv") == good * times + 1
    show(f"peak memory, {rows * 10:,} rows", peaks[1], f"{rows:,} rows", peaks[0], "<= 1.2, and < 600 MB", "MB")
    if spilling:
        show("  through Sort and Aggregate", spilling[1], f"{rows:,} rows", spilling[0], "bounded", "MB")


def layouts(folder, scale):
    """Each against a plain file of as many fields or bytes."""
    rows = 500_000 // scale
    plain, half_bad = file_jobs.sales(rows), file_jobs.sales(rows, 0.5)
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
        "half the rows are errors": (half_bad.write_csv(), "ascii", {}),
    }
    good = {
        "plain": file_jobs.good_rows(plain),
        "strings of 2,000 characters": file_jobs.good_rows(long),
        "300 columns": file_jobs.good_rows(wide),
        "half the rows are errors": file_jobs.good_rows(half_bad),
    }
    times = {}
    for name, (text, encoding, options) in cases.items():
        (folder / "in.csv").write_bytes(text.encode(encoding))
        times[name] = cpu_seconds(succeed, file_jobs.copy_package(folder / "in.csv", folder / "out.csv", **options))
        written = (folder / "out.csv").read_text("utf-16" if name == "writing UTF-16" else "latin-1")
        rows_written = written.replace(",\nInc.", "").count("\n") - 1
        assert rows_written == good.get(name, good["plain"]), name
        if name != "plain":
            show(name, times[name], "the plain file", times["plain"], "<= 3")


def documents(folder, scale):
    """Both sides go from file to file."""
    import pandas as pd

    rows = file_jobs.sales(50_000 // scale, 0)
    rows.write_csv(folder / "in.csv")
    book, document, out = folder / "a.xlsx", folder / "a.xml", folder / "out.csv"
    manager = packages.connection("book", "EXCEL", f"Data Source={book};")

    def compare(work, ours, libraries, theirs, result):
        """Each side's `result` has every row."""
        times = []
        for side in theirs, ours:
            times.append(cpu_seconds(side))
            assert result()[["id", "customer"]].values.tolist() == list(map(list, rows["id", "customer"].rows()))
        show(f"{rows.height:,} rows {work}", times[1], libraries, times[0], "<= 3")

    flow = Flow()
    cells = flow.component("ExcelDestination", connection="book", OpenRowset="Sheet1$").input(
        flow.read_file(folder / "in.csv", SALES, qualifier='"')
    )
    for name in SALES:
        cells.column(name, external=True)
    pd.DataFrame(columns=list(SALES)).to_excel(book, index=False)
    template, exporting = book.read_bytes(), flow.package(manager)

    def export():
        book.write_bytes(template)
        succeed(exporting)

    def export_by_hand():
        pd.read_csv(folder / "in.csv", parse_dates=["day"]).to_excel(book, index=False)

    def read_book():
        return pd.read_excel(book, engine="calamine")

    compare("to Excel", export, "pandas and XlsxWriter", export_by_hand, read_book)

    def take_output():
        written = pd.read_csv(out, sep="|")
        out.unlink()
        return written

    def reading(work, libraries, read_by_hand, kind, **settings):
        flow = Flow()
        output = flow.component(kind, **settings).output("row")
        for name, type in SALES.items():
            output.column(name, type, external=True)
        flow.write_file(output, out, delimiter="|")
        ours = partial(succeed, flow.package(manager))
        compare(work, ours, libraries, lambda: read_by_hand().to_csv(out, sep="|", index=False), take_output)

    reading("from Excel", "pandas and calamine", read_book, "ExcelSource", connection="book", OpenRowset="Sheet1$")
    pd.read_csv(folder / "in.csv").to_xml(document, index=False, pretty_print=False)
    reading("from XML", "pandas and lxml", lambda: pd.read_xml(document), "XmlSourceAdapter", XMLData=str(document))


def main():
    parts = {part.__name__: part for part in (sales, loop, memory, layouts, documents)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a tenth of the rows")
    parser.add_argument("parts", nargs="*")
    arguments = parser.parse_args()
    show_heading()
    for name in arguments.parts or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder), 10 if arguments.quick else 1)


if __name__ == "__main__":
    main()
