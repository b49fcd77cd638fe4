"""Many repositories on a schedule: the fleet file, mirrors, shared limits and news."""
