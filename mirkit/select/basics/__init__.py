"""The rules that a target from a YAML file starts with: copies and their like."""
