"""Any software that can write a table, as a source of draws."""

from bayesreport.backends.protocol import Backend, Format
from bayesreport.backends.table.reader import is_draws_table, read_draws_table

_NAME = "a table of draws with a chain column or with --chains"


class DrawsTable(Backend):
    """Beside a sampler's own output, a plain table is data or a summary."""

    formats = (Format(_NAME, is_draws_table, read_draws_table, last_resort=True),)
