"""The built-in targets. The registry loads each by name, like a user's own."""
