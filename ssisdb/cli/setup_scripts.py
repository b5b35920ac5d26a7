"""`ssisdb setup-scripts`."""

from ssisdb.scripting.setup import set_up
from ssisdb.settings import load_settings


def setup_scripts_command() -> None:
    """Install what Script Tasks and Script Components need: Mono, and Visual Basic for it.

    \b
    Example:
      ssisdb setup-scripts
    """
    set_up(load_settings().cache, print)
    print("Scripts in C# and Visual Basic can run.")
