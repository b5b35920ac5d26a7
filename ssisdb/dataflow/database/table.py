"""Writes blocks of rows into one table, and finds out which rows the server refuses."""

from collections.abc import Callable, Sequence

from ssisdb.connections.database import Database
from ssisdb.connections.link import Argument, Block, DatabaseError, Field, Link, LoadOptions
from ssisdb.connections.statement import parse_statement
from ssisdb.errors import Unsupported

_AS_INSERTS = LoadOptions(keep_nulls=True, check_constraints=True)
_PARTS = 8  # Halving would take twice the loads when most rows are bad.
_SMALL_PART = 32  # If one is refused, INSERTs take less time than more loads, since they go in one request.
_FEW_ROWS = 8  # for which a bulk load's second round trip does not pay
_NO_STAND_IN = (
    "Babelfish cannot go on after a refused fast load, and INSERTs would put other rows into {}: they check "
    "constraints, fire triggers, refuse identity values and give NULL no default. Turn off fast load, or let an error "
    "fail the component."
)

Refusals = dict[int, DatabaseError]


class Table:
    def __init__(self, database: Database, name: str) -> None:
        self._database = database
        with database.use(writes=False) as link:
            self.name = link.name(name)
            self.fields: Sequence[Field] = link.describe(self.name)
        self._loads_like_inserts: bool | None = None
        self._inserts_like_load: bool | None = None

    def load(self, block: Block, options: LoadOptions) -> None:
        with self._database.use(writes=True) as link:
            link.load(self.name, block, options)

    def load_good_rows(self, block: Block, options: LoadOptions, *, stop: bool = False) -> Refusals:
        """Load all but the rows that are refused; with `stop`, only those before the first."""
        refusals: Refusals = {}
        with self._database.use(writes=True) as link:
            if not link.survives_failed_load:
                if not self._may_insert(link, block, options):
                    raise Unsupported("Row errors in a fast load on Babelfish", _NO_STAND_IN.format(self.name))
                return self._insert_for_load(link, block, stop)
            load, pending = link.loader(self.name, block, options), [(0, block.height)]
            while pending and not (stop and refusals):
                start, length = pending.pop()
                error = _attempt(link, load, start, length)
                if error and length == 1:
                    refusals[start] = error
                elif error and length <= _SMALL_PART and self._may_insert(link, block, options):
                    found = self._insert_for_load(link, block.slice(start, length), stop)
                    refusals |= {start + at: error for at, error in found.items()}
                elif error:
                    step = max(-(-length // _PARTS), _SMALL_PART if self._may_insert(link, block, options) else 1)
                    parts = [(at, min(step, start + length - at)) for at in range(start, start + length, step)]
                    pending += reversed(parts)
        return refusals

    def insert(self, block: Block, *, stop: bool) -> Refusals:
        """Give the result of one INSERT a row, each committed by itself."""
        with self._database.use(writes=True) as link:
            if block.height > _FEW_ROWS and self._may_load(link, block, stop):
                try:
                    if not _attempt(link, link.loader(self.name, block, _AS_INSERTS), 0, block.height):
                        return {}
                except DatabaseError:
                    if link.in_transaction or self._database.shared:
                        raise
                    self._loads_like_inserts = False  # Such as for want of the permission.
            return self._insert_each(link, block, stop)

    def _insert_each(self, link: Link, block: Block, stop: bool) -> Refusals:
        names = ", ".join(link.quote(field.name) for field in block.fields)
        sql = f"INSERT INTO {self.name} ({names}) VALUES ({', '.join('?' * len(block.fields))})"
        arguments = [Argument(field.type, values) for field, values in zip(block.fields, block.columns, strict=True)]
        return link.execute_each(parse_statement(sql), arguments, block.height, stop=stop).errors

    def _insert_for_load(self, link: Link, block: Block, stop: bool) -> Refusals:
        """What is not a row's fault, such as a full disk, fails a load."""
        refusals = self._insert_each(link, block, stop)
        for error in refusals.values():
            if not error.of_data:
                raise error
        return refusals

    def _may_insert(self, link: Link, block: Block, options: LoadOptions) -> bool:
        """An INSERT checks constraints, refuses identity values, fires triggers and gives NULL no default."""
        if not link.has_load_options:
            return True
        if not options.check_constraints or any(field.identity for field in block.fields):
            return False
        if self._inserts_like_load is None:
            # Whether these rows hold a NULL must not matter, or Babelfish would be refused only halfway through.
            defaulted = () if options.keep_nulls else {field.name for field in block.fields}
            self._inserts_like_load = link.loads_like_inserts(self.name, defaulted=defaulted)
        return self._inserts_like_load

    def _may_load(self, link: Link, block: Block, stop: bool) -> bool:
        # An INSERT refuses identity values, and a refused load would use up numbers that later rows should get.
        if not link.survives_failed_load or any(field.identity for field in (block.fields if stop else self.fields)):
            return False
        if self._loads_like_inserts is None:
            self._loads_like_inserts = link.loads_like_inserts(self.name)
        return self._loads_like_inserts


def _attempt(link: Link, load: Callable[[int, int], None], start: int, length: int) -> DatabaseError | None:
    enclosed = link.in_transaction
    try:
        load(start, length)
    except DatabaseError as error:
        # Without its transaction, a second try would commit what should have been undone.
        if not error.of_data or (enclosed and not link.in_transaction):
            raise
        return error
    return None
