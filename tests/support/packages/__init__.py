"""Builds packages and projects as the designer saves them, so that a test reads as its story.

    package(
        variable("n", 0),
        for_loop("Loop", "@n = 0", "@n < 3", "@n = @n + 1", sql("Log", "db", "INSERT Log VALUES (?)", bind("n"))),
        oledb("db", "Data Source=localhost;Initial Catalog=Sales"),
    )

Every builder takes its parts in any order: variables, connections, executables, constraints, handlers, `expression`s,
and lists of those. Keywords in PascalCase are saved attributes, such as `MaxErrorCount=0` or `Disabled=True`.
"""

from tests.support.packages.connections import *  # noqa: F403
from tests.support.packages.control_flow import *  # noqa: F403
from tests.support.packages.elements import *  # noqa: F403
from tests.support.packages.projects import *  # noqa: F403
from tests.support.packages.tasks import *  # noqa: F403
