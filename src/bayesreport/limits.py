"""Bounds on input, far above real use, so that a hostile or mistaken file is refused quickly."""

TEXT_BYTES = 1_000_000
"""A program with its includes, a project file or a guideline."""
NESTING = 200
"""Brackets, blocks and operators in a program or formula."""
FORMULA_CHARACTERS = 2_000
EXPANDED_BYTES = 8_000_000_000
"""The arrays of a netCDF or Parquet file, once in memory."""
RDS_BYTES = 4_000_000_000
"""An `.rds` file, once decompressed."""
RDS_OBJECTS = 20_000_000
RDS_NESTING = 300
TABLE_BYTES = 2_000_000_000
"""A gzipped table or a workbook, once decompressed."""
