"""Installs what scripts need: Mono from the system's packages, and Visual Basic from conda-forge."""

import asyncio
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from ssisdb.errors import SsisError
from ssisdb.scripting.toolchain import (
    VB_COMPILER,
    VB_CORE,
    build_once,
    find_toolchain,
    has_visual_basic,
    visual_basic_folder,
)

DEBIAN_PACKAGES = (
    "mono-runtime",
    "mono-mcs",
    "ca-certificates-mono",
    "libmono-cecil-private-cil",
    "libmono-i18n4.0-all",
    "libmono-system-data4.0-cil",
    "libmono-system-data-datasetextensions4.0-cil",
    "libmono-system-io-compression-filesystem4.0-cil",
    "libmono-system-net-http4.0-cil",
    "libmono-system-runtime-serialization4.0-cil",
    "libmono-system-web-extensions4.0-cil",
    "libmono-system-web-services4.0-cil",
    "libmono-system-xml-linq4.0-cil",
    "tzdata",
)

# Debian has no Visual Basic. These packages are for linux-64, but what is taken from them is IL, which runs anywhere.
_CONDA_PACKAGES = {
    "mono ==6.12.0.199 h7955e40_0": "39a4620914834d31788eb6c70e547ce7eaa7c7b6ee13e19e3518f51a54fc1c59",
    "dotnet-runtime ==6.0.36 hb2f37e4_0": "92691d7878e4f3b66217ecb215f6779e89792da8620ed5e5dc6a8829c2ab424c",
}
_COMPILER_FILES = (
    f"{VB_COMPILER}*",
    "Microsoft.CodeAnalysis.dll",
    "Microsoft.CodeAnalysis.VisualBasic.dll",
    "System.Collections.Immutable.dll",
    "System.Memory.dll",
    "System.Numerics.Vectors.dll",
    "System.Reflection.Metadata.dll",
    "System.Runtime.CompilerServices.Unsafe.dll",
    "System.Threading.Tasks.Extensions.dll",
    "Facades/*.dll",
)


def set_up(cache: Path, say: Callable[[str], None]) -> None:
    """Do whatever is not yet done."""
    if shutil.which("apt-get"):
        _install_mono(say)
    elif not shutil.which("mono"):
        raise SsisError("This system has no apt-get. Install Mono 6.8 or later, complete, and run this again.")
    toolchain = find_toolchain(cache)
    if not has_visual_basic():
        say("Fetching the Visual Basic compiler and library from conda-forge (210 MB, of which 12 MB are kept).")
        build_once(visual_basic_folder(), _install_visual_basic)
    toolchain.link_basic_library()


def _install_mono(say: Callable[[str], None]) -> None:
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Status} ", *DEBIAN_PACKAGES]
    if subprocess.run(query, capture_output=True, text=True).stdout.split() == ["installed"] * len(DEBIAN_PACKAGES):
        return
    install = ["apt-get", "install", "--yes", "--quiet", "--no-install-recommends", *DEBIAN_PACKAGES]
    if os.geteuid() != 0 and not shutil.which("sudo"):
        raise SsisError(f"Installing Mono needs root. Have `{' '.join(install)}` run, then run this again.")
    say("Installing Mono with apt-get.")
    as_root = [*([] if os.geteuid() == 0 else ["sudo"]), "env", "DEBIAN_FRONTEND=noninteractive"]
    # One unreachable source fails the update, although the others may be enough.
    subprocess.run([*as_root, "apt-get", "update", "--quiet"])
    if subprocess.run([*as_root, *install]).returncode:
        raise SsisError("apt-get could not install Mono; its messages are above.")


def _install_visual_basic(folder: Path) -> None:
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        try:
            asyncio.run(_download(Path(scratch)))
        except SsisError:
            raise
        except Exception as error:  # rattler's errors share no base class.
            raise SsisError(f"Visual Basic cannot be fetched from conda-forge: {error}. C# scripts work.") from error
        for pattern in _COMPILER_FILES:
            for file in Path(scratch, "mono/lib/mono/4.5").glob(pattern):
                shutil.copyfile(file, folder / file.name)
        shutil.copyfile(next(Path(scratch, "dotnet-runtime").rglob(VB_CORE)), folder / VB_CORE)


async def _download(folder: Path) -> None:
    from rattler import Gateway
    from rattler.networking import Client
    from rattler.package_streaming import download_and_extract

    gateway = Gateway(cache_dir=folder / "index")
    for package, digest in _CONDA_PACKAGES.items():
        answers = await gateway.query(["conda-forge"], ["linux-64"], [package], recursive=False)
        record = next((record for records in answers for record in records), None)
        if record is None:
            raise SsisError(f"conda-forge does not offer {package}.")
        wanted = bytes.fromhex(digest)
        found, _ = await download_and_extract(Client(), record.url, folder / record.name.normalized, wanted)
        if found != wanted:
            raise SsisError(f"The download of {package} does not have its known SHA-256.")
