"""Which requirements the project's own tests name. Test files are parsed, never imported."""
