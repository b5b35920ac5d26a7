"""Scripts beside their built-in equals: python -m benchmarks.scripting [--quick] [--real FOLDER]

With --real it counts how many distinct scripts in the packages under FOLDER load with every member resolved.
It runs none of them.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks import file_jobs
from benchmarks.files import succeed
from benchmarks.timing import best, show, show_heading
from ssisdb.dtsx.details import Script
from ssisdb.dtsx.load import load_package, load_project
from ssisdb.errors import SsisError
from ssisdb.scripting.assemblies import assembly_of
from ssisdb.scripting.toolchain import find_toolchain
from ssisdb.settings import Settings
from tests.support.flows import Flow
from tests.support.packages import assign, for_loop, package, variable
from tests.support.scripts import ScriptComponent, c_sharp

# The input that it reads, the type that it gives, and one line in each language.
LINES = {
    "integer": ("quantity", "I4", "Row.quantity * 2", "{} * 2"),
    "string": ("customer", "WSTR,50", "Row.customer.ToUpper()", "UPPER({})"),
    "decimal": ("price", "NUMERIC,12,2", "Row.price * 2", "{} * 2"),
}


def seconds(text):
    """The better of two runs, by the clock: Mono works in another process."""
    return best(2, succeed, text)


def file_to_file(folder, line, scripted):
    name, type, code, expression = line
    flow = Flow()
    rows = flow.read_file(folder / "sales.csv", file_jobs.SALES, qualifier='"')
    if scripted:
        script = ScriptComponent(flow)
        script.input(rows, [name])
        output = script.output("Output 0", {"result": type}, synchronous=True)
        script.code(f"public override void Input0_ProcessInputRow(Input0Buffer Row) {{ Row.result = {code}; }}")
    else:
        derive = flow.component("DerivedColumn")
        output = derive.output(synchronous=derive.input(rows, [name]))
        output.column("result", type, Expression=expression.format(rows[name].reference))
    flow.write_file(output, folder / f"{scripted}.csv", qualifier='"')
    return flow.package()


def flows(folder, count):
    file_jobs.sales(count, bad_share=0).write_csv(folder / "sales.csv", line_terminator="\r\n")
    for name, line in LINES.items():
        ours, theirs = (seconds(file_to_file(folder, line, scripted)) for scripted in (True, False))
        assert (folder / "True.csv").read_bytes() == (folder / "False.csv").read_bytes(), "the results differ"
        show(f"{count:,} rows, one {name} line", ours, "Derived Column", theirs, "<= 4" if count >= 1e6 else "")


def tasks(count):
    script = c_sharp("Add", 'Dts.Variables["n"].Value = (int)Dts.Variables["n"].Value + 1;', write=["n"])
    ours, theirs = (
        seconds(package(variable("n", 0), for_loop("Loop", None, f"@n < {count}", None, task)))
        for task in (script, assign("Add", "@n = @n + 1"))
    )
    show(f"a Script Task run {count:,} times", ours * 1000, "Expression Task", theirs * 1000, unit="ms")


def real(folder):
    loaded = [load_package(file) for file in folder.rglob("*.dtsx")]
    loaded += [each for file in folder.rglob("*.ispac") for each in load_project(file).packages.values()]
    scripts = {}
    for each in loaded:
        for task in each.root.walk():
            for owner in task.details.components if task.kind == "Pipeline" else [task]:
                if isinstance(script := owner.details, Script) and (script.assembly or script.files):
                    scripts[script.assembly or repr(script.files)] = (f"{each.file_name}, {owner.name}", script)
    toolchain, resolved = find_toolchain(Settings().cache), 0
    for name, script in scripts.values():
        try:
            assembly_of(script, toolchain)
            resolved += 1
        except SsisError as error:
            print(f"{name}: {error}")
    print(f"{resolved} of {len(scripts)} distinct scripts load with every member resolved; the target is 95%")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--real", type=Path, metavar="FOLDER")
    arguments = parser.parse_args()
    if arguments.real:
        real(arguments.real)
        return
    show_heading()
    for count in (1, 1_000 if arguments.quick else 10_000):
        tasks(count)
    with tempfile.TemporaryDirectory() as folder:
        for count in (1_000, 100_000 if arguments.quick else 2_000_000):
            flows(Path(folder), count)


if __name__ == "__main__":
    main()
