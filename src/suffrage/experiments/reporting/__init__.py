"""Statistics, tables, plots, the report's page and the terminal's summaries."""
