"""`EspeakLanguage`: a language front end on espeak-ng, which names no language's rules."""
