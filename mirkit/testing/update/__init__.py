"""`update-checks`: writing the check lines of a test from the output of its RUN lines."""
