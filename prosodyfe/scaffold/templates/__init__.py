"""A working stage of each kind, which `plugins new` copies under the new plugin's name."""
