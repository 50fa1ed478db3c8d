"""Say which file an error is about."""

from collections.abc import Iterator
from contextlib import contextmanager

from ngcs.inputs.errors import InputError
from ngcs.inputs.table import Table


@contextmanager
def naming(table: Table) -> Iterator[None]:
    """Name the table in the errors of plain functions, which know only its numbers."""
    try:
        yield
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{table.source}: {error}") from error
