"""The letters of the IPA, each with its nearest ARPAbet phones. All were chosen by hand."""


def _table(text: str) -> dict[str, tuple[str, ...]]:
    rows = (row.split(":") for row in text.split())
    return {letter: tuple(phones.split("+")) for phones, letters in rows for letter in letters}


VOWELS = _table("IY:iy IH:ɪʏɨᵻ EY:e EH:ɛ AE:æ AA:aɑɒɶ AH:əʌɐɘɤᵊ ER:ɜɝɚɞøœ AO:ɔ OW:o UH:ʊɵɯᵿ UW:uʉ")
STOPS = _table("P:pʘ B:bɓ T:tʈǀǃǁǂ D:dɖɗ CH:c JH:ɟʄ K:kq G:ɡɢɠʛ") | {"ʔ": (), "ʡ": ()}
FRICATIVES = _table("F:fɸ V:vβⱱ TH:θ DH:ð S:s Z:z SH:ʃʂɕɧ ZH:ʒʐʑ HH:hɦxχçħʜ G:ɣ") | {
    "ʕ": (),
    "ʢ": (),
}
NASALS = _table("M:mɱ N:nɳ N+Y:ɲ NG:ŋɴ")
LIQUIDS = _table("L:lɫɭʟɬɮɺ L+Y:ʎ R:rɹɻɾɽʀʁ B:ʙ")
GLIDES = _table("Y:jʝ W:wʍɥɰ V:ʋ")
LETTERS = VOWELS | STOPS | FRICATIVES | NASALS | LIQUIDS | GLIDES

AFFRICATES: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("tʃ", "tɕ", "tʂ", "ʈʂ"), ("CH",)),
    **dict.fromkeys(("dʒ", "dʑ", "dʐ", "ɖʐ"), ("JH",)),
}
# By the nearest phones of their two parts. Any other diphthong keeps both.
DIPHTHONGS = {
    (start, end): phone
    for phone, starts, ends in [
        ("AY", "AA AE AH", "IH IY EY"),
        ("AW", "AA AE", "UH UW OW"),
        ("EY", "EY EH", "IH IY"),
        ("OW", "OW AO AH", "UH UW"),
        ("OY", "AO OW", "IH IY ER"),
    ]
    for start in starts.split()
    for end in ends.split()
}

# Ligatures, obsolete letters, and what people type for a letter that they cannot.
VARIANTS = str.maketrans(
    {
        **dict(zip("g:'’εɩɷɿʅγφǝ‿", "ɡːˈʼɛɪʊɨɨɣɸə ", strict=True)),
        **dict(zip("ʧʤʦʣʨʥ", ("t͡ʃ", "d͡ʒ", "t͡s", "d͡z", "t͡ɕ", "d͡ʑ"), strict=True)),
        **dict(zip("⁰¹²³⁴⁵⁶⁷⁸⁹˩˨˧˦˥", "012345678912345", strict=True)),
        **dict.fromkeys("\u035c\u200d", "\u0361"),  # Ties.
        **dict.fromkeys("/[]()↗↘ꜛꜜ"),  # Brackets, and intonation.
        **dict.fromkeys("|‖", " "),
        **dict.fromkeys("-·", "."),
    }
)
