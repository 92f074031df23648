"""Co-exposure networks: projection, edge filters and descriptives."""
