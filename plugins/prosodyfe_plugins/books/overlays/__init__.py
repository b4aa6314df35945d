"""Writing a book back as an EPUB 3 with media overlays, which tie each sentence to its audio."""
