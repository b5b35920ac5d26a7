"""Finds Mono and the Visual Basic tools, and builds the host and the linker from their source."""

import hashlib
import os
import shutil
import site
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ssisdb.errors import SettingNeeded, SsisError
from ssisdb.runtime.environment import package_environment

SETUP_COMMAND = "ssisdb setup-scripts"
HOST, LINKER = "Ssisdb.Host.exe", "Ssisdb.Linker.exe"
VB_COMPILER, VB_CORE, VB_LIBRARY = "vbc.exe", "Microsoft.VisualBasic.Core.dll", "Microsoft.VisualBasic.dll"
BUILD_SECONDS = 300

_SOURCES = Path(__file__).parent / "dotnet"


@dataclass(frozen=True)
class Toolchain:
    mono: str
    mcs: str
    framework: Path  # Mono's class libraries
    folder: Path  # the host, the linker, and the scripts bound to them

    @property
    def basic_library(self) -> Path:
        return self.folder / "visual-basic" / VB_LIBRARY

    @property
    def libraries(self) -> list[Path]:
        """Where assemblies are looked for. MONO_PATH is how users add their own."""
        added = [Path(folder) for folder in os.environ.get("MONO_PATH", "").split(os.pathsep) if folder]
        return [self.basic_library.parent, *added, self.framework]

    def environment(self) -> dict[str, str]:
        return {
            **package_environment(),
            "MONO_PATH": os.pathsep.join(map(str, self.libraries[:-1])),
            "MONO_DEBUG": "no-gdb-backtrace",
            "MONO_CRASH_NOFILE": "1",
            "LC_ALL": "C.UTF-8",  # Mono reads arguments and file names in the locale's encoding.
        }

    def run(self, command: Sequence[object], folder: Path | None = None) -> tuple[bool, str]:
        """Run a compiler or the linker; return whether it succeeded, and what it printed."""
        try:
            done = subprocess.run(
                list(map(str, command)),
                cwd=folder,
                env=self.environment(),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                timeout=BUILD_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise SsisError(f"Building the script took more than {BUILD_SECONDS} seconds.") from None
        return done.returncode == 0, done.stdout.decode(errors="replace")

    def link(self, source: Path, target: Path, name: str) -> list[str]:
        """Bind an assembly to the host and Mono, and return what it uses that neither has."""
        command = [self.mono, self.folder / LINKER, source, target, name, self.folder / HOST, *self.libraries]
        succeeded, output = self.run(command)
        if not succeeded:
            cause = next((line for line in output.splitlines() if "Exception: " in line), output.strip())
            raise SsisError(f"The script's compiled code cannot be read: {cause}")
        return output.splitlines()

    def link_basic_library(self) -> None:
        """Visual Basic's library is .NET Core's. It is bound as a script is, so its file functions are mapped too."""

        def build(folder: Path) -> None:
            self.link(visual_basic_folder() / VB_CORE, folder / VB_LIBRARY, Path(VB_LIBRARY).stem)

        build_once(self.basic_library.parent, build)


def visual_basic_folder() -> Path:
    """It lies with the installation, so that every account that runs ssisdb finds it."""
    for_user = Path(__file__).is_relative_to(site.getusersitepackages())
    return Path(site.getuserbase() if for_user else sys.prefix, "share", "ssisdb", "visual-basic")


def has_visual_basic() -> bool:
    return (visual_basic_folder() / VB_CORE).exists()


def setup_needed(what: str) -> SettingNeeded:
    return SettingNeeded("program", what, f"Scripts need {what}, which is not installed. Run `{SETUP_COMMAND}`.")


def find_toolchain(cache_folder: Path) -> Toolchain:
    mono, mcs = shutil.which("mono"), shutil.which("mcs")
    if mono is None or mcs is None:
        raise setup_needed("Mono")
    return _toolchain(mono, mcs, cache_folder)


@cache
def _toolchain(mono: str, mcs: str, cache_folder: Path) -> Toolchain:
    root = Path(mono).resolve().parent.parent / "lib" / "mono"
    cecil = sorted(root.glob("gac/Mono.Cecil/0.1*/Mono.Cecil.dll"))
    if not cecil or not (root / "4.5" / "System.Data.dll").exists():
        raise setup_needed("Mono")
    sources = {program: sorted((_SOURCES / program).glob("*.cs")) for program in ("host", "linker")}
    digest = hashlib.sha256(b"".join(file.read_bytes() for files in sources.values() for file in files))
    toolchain = Toolchain(mono, mcs, root / "4.5", cache_folder / "scripts" / digest.hexdigest()[:16])

    def build(folder: Path) -> None:
        for program, output, library in (("host", HOST, "System.Data"), ("linker", LINKER, cecil[-1])):
            options = ["-optimize", "-warn:0", f"-r:{library}", f"-out:{folder / output}"]
            succeeded, printed = toolchain.run([mcs, *options, *sources[program]])
            if not succeeded:
                raise SsisError(f"The script {program} does not build with this Mono: {printed.strip()}")

    build_once(toolchain.folder, build)
    return toolchain


def build_once(folder: Path, build: Callable[[Path], None]) -> None:
    """Fill a folder unless it exists. It appears whole or not at all, also when several processes race."""
    if folder.exists():
        return
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            draft = Path(scratch, "draft")
            draft.mkdir()
            build(draft)
            draft.rename(folder)
    except OSError as error:
        if not folder.exists():
            raise SsisError(f"{folder} cannot be written: {error.strerror}.") from error
