"""Plain text, Markdown and SSML in; analysed sentences out."""
