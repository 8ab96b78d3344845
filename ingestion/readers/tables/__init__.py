"""Tables in any format: their titles, headers and groups of rows."""
