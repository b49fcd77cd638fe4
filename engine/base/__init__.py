"""What any program needs: files, git, caches, settings, text and errors. It knows nothing of specs."""
