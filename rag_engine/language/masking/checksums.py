"""Check digits, which tell an identifier from any other long number.

python-stdnum is imported late, because it loads pydoc and ssl, and every command imports this package.
"""

import re


def digits_of(text: str) -> str:
    """The text's digits in ASCII, since python-stdnum refuses those of most other scripts."""
    return "".join(str(int(digit)) for digit in re.findall(r"\d", text))


def luhn(text: str) -> bool:
    import stdnum.luhn

    return stdnum.luhn.is_valid(digits_of(text))


def iban(text: str) -> bool:
    """Only the check digits. `stdnum.iban` would leave an account unmasked for breaking its country's layout."""
    from stdnum.iso7064 import mod_97_10

    compact = re.sub(r"[\W_]", "", text)
    return mod_97_10.is_valid(compact[4:] + compact[:4])


def chinese_id(text: str) -> bool:
    """Only the check digit. `stdnum.cn.ric` would leave a number unmasked for a place of birth that it lacks."""
    from stdnum.iso7064 import mod_11_2

    return mod_11_2.is_valid(text.upper())


def spanish_id(text: str) -> bool:
    from stdnum.es import dni, nie

    if text[0] in "XYZ":
        return nie.is_valid(text[0] + digits_of(text) + text[-1])
    return dni.is_valid(digits_of(text) + text[-1])


def french_id(text: str) -> bool:
    from stdnum.fr import nir

    return nir.is_valid(digits_of(text))
