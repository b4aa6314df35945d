"""Tags, covers and chapters: read from one audio file, and added to another of any format.

The libraries that write them (mutagen, TagLib's bindings, PyAV's wheels) bring GPL code.
"""
