"""One file a format, and the parsers of cells: numbers, dates and spellings."""
