"""Scripts for the project's interpreter, which may be as old as Python 3.9: standard library only."""
