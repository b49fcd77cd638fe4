"""The steps from a requirement to its verdict. They know a language only through its Protocols."""
