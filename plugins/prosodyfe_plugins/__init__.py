"""The built-in plugins. Each registers by entry point, as an outside package would."""
