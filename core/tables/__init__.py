"""CSV files and workbooks, for providers' reports and banks' statements alike. Needs no settings or database."""
