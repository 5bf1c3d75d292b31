"""Running, updating and linting lit tests."""
