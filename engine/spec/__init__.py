"""Finding specs and splitting them into requirements, with no model."""
