"""What a project needs in order to run, read from its files without running any of them."""
