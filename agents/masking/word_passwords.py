"""Tell a password made of plain words from a label, a type or a variable in its place."""

import re

from agents.patterns import regex

_PASSWORD_NAME = regex(
    r"(?:pass_?(?:word|phrase)|passwd|(?P<secret>secret(?:_key)?)"
    r"|(?:^|db|sql|pg|redis|smtp|mail|ftp|ssh|admin|user|root|auth|login)_?(?:pass|pw|pwd))$"
)
_ABOUT_A_PASSWORD = regex(
    r"(?:^|_)(?:reset|change|forgot|confirm|repeat|show|hide|toggle|enter|ask|prompt|get|set|save"
    r"|update|check|verify|use|require|need|is|has|no|bad|wrong|invalid|incorrect|missing|empty|weak"
    r"|label|msg|err|error|field|type|kind|mode|key|param|arg|attr|prop|conf|col|icon|action)s?_"
)
_WORDS = regex(r"[^\W_]+(?:[ _-][^\W_]+){0,7}")
_NO_PASSWORD = regex(
    # "Password" in the languages that write it with these letters, as in a file of translations.
    r"pass|parol|senha|contras|wachtw|kennw|l.senord|hasło|heslo|geslo|salasan|jelsz|ifre\b"
    r"|adgangs|lozink|slaptaž|lykilor|wagwoord|^(?:clave|sandi)$"
    # Words that code gives to what holds, describes or stands in for one.
    r"|pwd?\b|secret|hash|token|\bkey\b|crypt"
    r"|(?:^|[ _-])(?:required|optional|nullable|undefined|str(?:ing)?|text|bytes|bool(?:ean)?"
    r"|number|any|unknown|varchar|hidden|masked|default|disabled|enabled|yes|empty|unset|value"
    r"|input|prompt|wrong|invalid|incorrect|valid|bad|not|some\w*|other|another|whatever"
    r"|placeholder|todo|test\w*|fake|dummy|example|your|changeme|replace)(?:$|[ _-])"
)
_ENDS_A_SETTING = regex(r"""[ \t]*(?:$|[\r\n#;"']|\\[nr\n]|</)| +(?:--?\w|[A-Z_]+=)""")
_LATIN_LETTERS_END = "\u024f"


def is_word_password(text: str, span: tuple[int, int], name: str, sign: str, quoted: bool) -> bool:
    """Whether the value at `span`, which `sign` gives to `name`, is a password."""
    value, words = text[span[0] : span[1]], _snake_case(name)
    named = _PASSWORD_NAME.search(words)
    if not named or _ABOUT_A_PASSWORD.search(words) or not _WORDS.fullmatch(value):
        return False
    if (
        len(value) < 5 + value.isdigit()
        or max(value) > _LATIN_LETTERS_END
        or _NO_PASSWORD.search(value.lower())
    ):
        return False
    if _snake_case(value) in words or value.isupper():
        return False
    # A sentence under such a name is a message, and under `secret` a word may name where one is.
    if (" " in value and not value.islower()) or (
        named["secret"] and not (quoted or name.isupper())
    ):
        return False
    if sign == "," or not sign:
        return name.isupper() if sign else quoted
    if quoted:
        return True
    is_whole = text[span[0] - 1] != ":" and _ENDS_A_SETTING.match(text, span[1])
    if not is_whole or not (value.isdigit() or value[1:].islower()):
        return False
    return sign == ">" or value.isdigit() or not _is_a_variable(text, span, name)


def _is_a_variable(text: str, span: tuple[int, int], name: str) -> bool:
    """Without quotes, only its use elsewhere tells `password = raw` in code from a setting."""
    value = text[span[0] : span[1]]
    if "_" in value or name.startswith(("self.", "this.")):
        return True
    if name.isupper() and value.islower() and text[span[0] - 2 : span[0]] != "= ":
        return False
    nearby = text[max(span[0] - 5_000, 0) : span[1] + 5_000]
    use = rf"(?<![\w=:/\"'-])(?<![=:] ){re.escape(value)}(?![\w-])"
    return bool(re.search(use, nearby))


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", "_", name).lower().strip("_")
