"""The code that a spec is about: finding it, showing its face, and replacing it."""
