"""The built-in passes. The registry loads each by name, like a user's own."""
