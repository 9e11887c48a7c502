"""Frame sources, tables and result folders."""
