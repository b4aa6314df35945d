"""The plugin host: protocols, hooks, discovery, and checked calls to the chosen stages."""
