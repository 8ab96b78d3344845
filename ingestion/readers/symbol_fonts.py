"""Fonts that put ticks, boxes and bullets at the codes of letters."""

import re

# The first name that matches counts.
_FONTS = {
    r"wingdings\W?2": str.maketrans("OPQRST\xa3*", "✗✓☒☑☒☒☐☐"),
    r"wingdings(?!\W?3)": str.maketrans("\xfb\xfc\xfd\xfex\xa8opqr\xa7\xd8lnv", "✗✓☒☑☒☐□□□□•••••"),
    r"dingbats": str.maketrans("345678opqr", "✓✓✗✗✗✗□□□□"),
}
_PRIVATE = 0xF000  # Programs may add this to a symbol's code.


def symbols_of(font: str) -> dict[int, str]:
    """What the font shows for each code. Empty for a font of letters."""
    symbols = next((table for name, table in _FONTS.items() if re.search(name, font, re.I)), {})
    return {offset + code: chr(symbol) for code, symbol in symbols.items() for offset in (0, _PRIVATE)}
