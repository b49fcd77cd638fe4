"""Starting on a repository that already has specs, code and tests."""
