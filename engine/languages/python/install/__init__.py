"""Making the environment in which a Python project's tests run. `prepare.py` is the way in."""
