"""All that depends on a programming language or its test runner."""
