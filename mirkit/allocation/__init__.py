"""What register allocators share."""
