"""Check digits, which tell an identifier from any other long number."""

import re


def digits_of(text: str) -> list[int]:
    return [int(digit) for digit in re.findall(r"\d", text)]


def luhn(text: str) -> bool:
    return sum(sum(divmod(digit * (1 + n % 2), 10)) for n, digit in enumerate(reversed(digits_of(text)))) % 10 == 0


def iban(text: str) -> bool:
    compact = re.sub(r"[\W_]", "", text)
    return int("".join(str(int(char, 36)) for char in compact[4:] + compact[:4])) % 97 == 1


def chinese_id(text: str) -> bool:
    values = [*digits_of(text[:17]), 10 if text[17] in "xX" else int(text[17])]
    return sum(value * 2 ** (17 - n) for n, value in enumerate(values)) % 11 == 1


def spanish_id(text: str) -> bool:
    number = re.sub(r"\D", "", text[:-1].translate(str.maketrans("XYZ", "012")))
    return "TRWAGMYFPDXBNJZSQVHLCKE"[int(number) % 23] == text[-1]


def french_id(text: str) -> bool:
    number = re.sub(r"\D", "", text)
    return 97 - int(number[:13]) % 97 == int(number[13:])
