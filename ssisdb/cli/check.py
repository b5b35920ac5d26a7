"""`ssisdb check`."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ssisdb.cli.options import Json, MapPath, MapServer, Password, settings_from
from ssisdb.cli.terminal import printable
from ssisdb.errors import SsisError
from ssisdb.settings import Settings

if TYPE_CHECKING:
    from ssisdb.runtime.check import Need, Verdict

_BUILD_FOLDERS = {"bin", "obj"}  # The designer copies every package there.


def check_command(
    paths: Annotated[list[Path], typer.Argument(exists=True, help="Packages, projects, .ispac files or folders.")],
    as_json: Json = False,
    map_path: MapPath = None,
    map_server: MapServer = None,
    password: Password = None,
) -> None:
    """Say whether packages can run, and what is still to be mapped. Touches no server.

    \b
    Examples:
      ssisdb check Warehouse.ispac
      ssisdb check ~/src/etl --json
    """
    settings = settings_from(map_path, map_server)
    needs: dict[tuple[str, str], Need] = {}
    total = runnable = 0
    for name, verdict in (found for path in paths for found in _verdicts(path, settings, password)):
        total += 1
        runnable += verdict.runnable
        needs |= {(need.kind, need.name): need for need in verdict.needs}
        if as_json:
            problems, wanted = [asdict(one) for one in verdict.problems], [asdict(one) for one in verdict.needs]
            print(json.dumps({"package": name, "runnable": verdict.runnable, "problems": problems, "settings": wanted}))
            continue
        word, color = ("ok     ", "green") if verdict.runnable else ("blocked", "red")
        typer.echo(f"{typer.style(word, fg=color)} {name}")
        for problem in verdict.problems:
            print(printable(f"          {problem.path}: {problem.message}").replace("\n", "\n            "))
    if not total:
        raise SsisError(f"No .dtsx, .dtproj or .ispac file is in {', '.join(map(str, paths))}.")
    if not as_json:
        print(f"\n{runnable} of {total} packages can run.")
        _print_needs(sorted(needs.values(), key=lambda need: need.name.lower()))
    raise typer.Exit(0 if runnable == total else 1)


def _verdicts(path: Path, settings: Settings, password: str | None) -> Iterator[tuple[str, "Verdict"]]:
    from ssisdb.dtsx.load import load_package, load_project
    from ssisdb.dtsx.model import Project
    from ssisdb.runtime.check import Verdict, check_package, problem_of

    beside: dict[Path, Project] = {}
    for file in _files(path):
        try:
            if file.suffix.lower() == ".dtsx":
                if file.parent not in beside:
                    beside = {file.parent: load_project(file, password)}
                yield str(file), check_package(load_package(file, password), beside[file.parent], settings)
                continue
            project = load_project(file, password)
        except SsisError as error:
            yield str(file), Verdict((problem_of("\\Package", error),))
            continue
        for name in project.packages:
            try:
                verdict = check_package(project.packages[name], project, settings)
            except SsisError as error:
                verdict = Verdict((problem_of("\\Package", error),))
            yield str((file if file.suffix.lower() == ".ispac" else file.parent) / name), verdict


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]

    def is_copy(file: Path) -> bool:
        if file.name.startswith("._"):  # macOS's twin of a file
            return True
        built = (folder for folder in file.parents if folder.name.lower() in _BUILD_FOLDERS and path in folder.parents)
        return any(any(folder.parent.glob("*.dtproj")) for folder in built)

    found = (file for file in path.rglob("*") if file.suffix.lower() in (".dtsx", ".ispac") and file.is_file())
    return sorted((file for file in found if not is_copy(file)), key=lambda file: (file.parent, file.name))


def _print_needs(needs: list["Need"]) -> None:
    def lines(table: str, values: dict[str, str]) -> list[str]:
        rows = [f"{_toml_key(need.name)} = '{values[need.kind]}'" for need in needs if need.kind in values]
        return [f"\n[{table}]", *rows] if rows else []

    toml = lines("servers", {"server": "Server=HOST;User Id=LOGIN;Password=PASSWORD"})
    mappable = {"path": "/your/folder", "program": "/your/program"}
    others = [
        need
        for need in needs
        if need.kind in ("secret", "file") or (need.kind == "program" and "--map-path" not in need.message)
    ]
    needs = [need for need in needs if need not in others]
    if toml := toml + lines("paths", mappable):
        print("\nStill to map, in ssisdb.toml:", *toml, sep="\n")
    if others:
        print("\nStill to supply:", *(f"  {printable(need.message)}" for need in others), sep="\n")


def _toml_key(name: str) -> str:
    return f"'{name}'" if "'" not in name and name.isprintable() else json.dumps(name, ensure_ascii=False)
