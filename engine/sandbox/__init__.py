"""Running untrusted code away from the host."""
