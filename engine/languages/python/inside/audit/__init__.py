"""The two jobs of an audit: the survey of the tests, and a batch of mutants."""
