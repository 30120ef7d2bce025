"""Models and policies as tables: CSV files and workbooks."""
