"""Numbers in words."""

import re

SMALL = """cero uno dos tres cuatro cinco seis siete ocho nueve diez once doce trece catorce quince
dieciséis diecisiete dieciocho diecinueve veinte veintiuno veintidós veintitrés veinticuatro
veinticinco veintiséis veintisiete veintiocho veintinueve"""
TENS = "treinta cuarenta cincuenta sesenta setenta ochenta noventa"
HUNDREDS = """ciento doscientos trescientos cuatrocientos quinientos seiscientos setecientos
ochocientos novecientos"""


def cardinal(n: int) -> str:
    if n < 30:
        return SMALL.split()[n]
    if n < 100:
        head, rest = TENS.split()[n // 10 - 3] + " y" * (n % 10 > 0), n % 10
    elif n < 1000:
        head, rest = "cien" if n == 100 else HUNDREDS.split()[n // 100 - 1], n % 100
    else:
        size, one, many = (1000, "mil", "mil") if n < 10**6 else (10**6, "un millón", "millones")
        count, rest = divmod(n, size)
        short = re.sub("iun$", "iún", re.sub("uno$", "un", cardinal(count)))
        head = one if count == 1 else f"{short} {many}"
    return f"{head} {cardinal(rest)}" if rest else head


def spell_out(word: str) -> str:
    """Read "1.500" and "3,5", with the marks as Spain writes them."""
    word = re.sub(r"0|\d{1,12}", lambda m: f" {cardinal(int(m[0]))} ", word.replace(".", ""))
    return " ".join(word.replace(",", " coma ").split())
