"""Running chosen tests on chosen variants of a project, in the sandbox."""
