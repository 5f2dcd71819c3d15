"""Find secrets by their shape: vendors' tokens, private keys, passwords in URLs and settings."""

import itertools
import re
from collections.abc import Container, Iterator

from agents.masking.word_passwords import is_word_password
from agents.patterns import regex
from context_loom.credentials import is_secret_name

Span = tuple[int, int]

MAX_KEY_CHARACTERS = 16_000

# Each starts with plain text, which Python finds many times faster than one long alternation.
_TOKENS = [
    regex(shape, re.ASCII)
    for shape in (
        r"sk-(?=(?:ant|proj|or|svcacct)-|[\w-]{0,200}\d|[A-Za-z]{32})[\w-]{20,}",
        r"sk_(?:live|test)_\w{16,}",
        r"rk_(?:live|test)_\w{16,}",
        r"whsec_[\w+/=]{24,}",
        r"gh[pousr]_[A-Za-z\d]{20,}",
        r"github_pat_\w{30,}",
        r"gl(?:pat|dt|rt|ptt)-[\w-]{20,}",
        r"gsk_[A-Za-z\d]{30,}",
        r"hf_[A-Za-z\d]{30,}",
        r"npm_[A-Za-z\d]{30,}",
        r"pypi-Ag[\w-]{30,}",
        r"AIza[\w-]{30,}",
        r"A[KS]IA[A-Z\d]{16}\b",
        r"AGE-SECRET-KEY-1\w{40,}",
        r"ATATT3[\w=-]{30,}",
        r"GOCSPX-[\w-]{20,}",
        r"ya29\.[\w-]{20,}",
        r"x(?:ox[abeprs]|app)-[\w-]{16,}",
        r"xai-[A-Za-z\d]{40,}",
        r"SG\.[\w-]{16,}\.[\w-]{16,}",
        r"SK[\da-f]{32}\b",
        r"key-[\da-f]{32}\b",
        r"shp(?:at|ca|pa|ss)_[\da-fA-F]{32}",
        r"sq0(?:atp|csp)-[\w-]{22,}",
        r"sntry[su]_[\w+/=]{30,}",
        r"d(?:o[opr]_v1_|api|ckr_pat_|p\.(?:pt|st)\.)(?=[\w-]{0,30}\d)[\w-]{27,}",
        r"hv[sb]\.[\w-]{24,}",
        r"lin_api_\w{30,}",
        r"pplx-\w{40,}",
        r"eyJ[\w-]{8,2000}+\.eyJ[\w-]{8,}+\.[\w-]{8,}",
    )
]
_IN_CONTEXT = [
    regex(shape, re.ASCII)
    for shape in (
        r"hooks\.slack\.com/(?:services|workflows|triggers)/([\w/]{20,})",
        r"discord(?:app)?\.com/api/webhooks/\d+/([\w-]{20,})",
        r"Bearer +(?=[\w.~+/-]{0,200}\d)([\w.~+/-]{16,}=*)",
        r"Basic +(?=[\w+/]{0,200}(?:\d|=|[a-z][A-Z]{2}))([A-Za-z\d+/]{14,}=*)",
        r"https://(?=\w{0,40}\d)(\w{20,})(?::[\w-]*)?@",
    )
]
_URL_PASSWORD = regex(r"://([^\s/:\"'<>]{0,200}):([^\s/\"'<>`\\]{3,200})@(?=[\w\[$/{])")
_KEY_EDGE = regex(r"PRIVATE KEY(?: BLOCK)?-----")
_KEY_PIECE = regex(r"\\+[nr]|((?:[A-Za-z\d+/=]|\\/)+)")
_KEY_LINE = regex(
    r"(?:\n|\\n)(?:\d+[:|])?[ \t\"'#>+-]*+([\w+/=-]{4,}+)(?=[ \"',+\r]*(?:\n|\\[nr]))", re.ASCII
)
_ASSIGNED = (
    r"""[\w.-]{0,40}+(?:\\?["'])?\]?[ \t]*+"""
    r"""(?P<sign>:[ \t]*\w+[ \t]*=|:=|=>|[:=>]|(?<=["']),|(?<=["'] )value=|(?<= ))[ \t]*+"""
    r"""(?:[bru]?\\?(?P<quote>["'`])(?P<quoted>(?:(?!\\?(?P=quote))[^\n]){4,500}+)\\?(?P=quote)"""
    r"""|(?P<bare>[^\s"'`<>&;,\\]{4,500}+))"""
)
_ASSIGNMENTS = [
    regex(word + _ASSIGNED)
    for word in ("pass", "pw", "secret", "token", "key", "auth", "cred", "salt")
]
_QUOTED_WORD = regex(r"""(["'])(\w++)\1""")
_NAME_BEFORE = regex(r"[\w.-]*$")
_NAME_AFTER = regex(r"[\w.-]*")
_PASSWORD_NAME = regex(r"pass(?:word|wd|phrase)|pwd|secret|[_.-](?:pass|pw)$", re.IGNORECASE)
_TOKEN_NAME = regex(r".token|(?:api|access|private|auth|account|ing|ion).?key", re.IGNORECASE)
_STOCK_WORDS = regex(
    r"pass(?:word|wd)?|pwd|secret|token|key|api|test(?:ing)?|example|sample|dummy|fake|change|your"
    r"|my|me|here|user(?:name)?|admin|root|guest|postgres|mysql|foo|bar|baz|new|old|none|null|true"
    r"|false|redacted|x{3,}|\b1?23\d*|[\W_]"
)
_REFERENCE = regex(
    r"[\w.-]*(?:[$#]?\{.*\}|\$\(.*\)|%(?:\(\w+\))?s(?!\w))[\w.-]*|\$[A-Za-z_]+|[<\[].*[]>]|%\w+%"
    r"|\$?\{[\w{].*"
)
_PLACE = regex(r"\^.*\$$|\w+://|[.~]{0,2}/[\w.-]+/|[\w/.-]+\.[a-z]{2,4}$")
_CODE = regex(
    r"[(\[{]|[)\]}:]$|^/\*|^[*!-]*[A-Za-z_$][\w$]*(?:\??\.[A-Za-z_$][\w$]*)+\W*$"
    r"|^_\w*\$|^[A-Za-z]+\$\d$|^\w*(?:[A-Z][a-z]{2,}){2}$"
)
_PATTERN = regex(r"\[[^]]*(?:\\\w|\w-\w)[^]]*\][+*{]|\\[dws][+*{]|\(\?[:P]")
_WORDS = regex(r"_*[A-Za-z]+\d{0,3}(?:(?:_+|(?=[A-Z]))[A-Za-z]++\d{0,3})++|\w+(?:32|64|256)")


def secret_spans(text: str, words: Container[str] = (), *, private: bool = False) -> Iterator[Span]:
    """Where secrets stand. Spans may overlap.

    `words` are secrets that read like plain words, so they count only as a setting's value.
    In `private` text, such as a file that git ignores, any value under a secret's name counts.
    """
    for shape in _TOKENS:
        yield from (m.span() for m in shape.finditer(text) if _starts_word(text, m.start()))
    for shape in _IN_CONTEXT:
        yield from (match.span(1) for match in shape.finditer(text))
    for match in _URL_PASSWORD.finditer(text):
        if match[1] != match[2] and not is_stand_in(match[2]):
            yield match.span(2)
    yield from _private_keys(text)
    yield from _assignments(text, words, private)


def is_stand_in(value: str) -> bool:
    """Whether a password is a reference or a stock word, such as `${DB_PASSWORD}` or `changeme`."""
    return bool(_REFERENCE.fullmatch(value)) or (len(value) <= 8 and _is_stock(value))


def is_path(value: str) -> bool:
    return bool(_PLACE.match(value)) and not looks_random(value)


def _is_stock(value: str) -> bool:
    return len(_STOCK_WORDS.sub("", value.lower())) < 3


def looks_random(value: str) -> bool:
    """Whether digits and cases alternate more often than they do in names and words."""
    kinds = [c.isdigit() + 2 * c.isupper() for c in value if c.isalnum()]
    changes = sum(a != b and (a, b) != (2, 0) for a, b in itertools.pairwise(kinds))
    return changes >= max(3, len(kinds) / 5)


def _starts_word(text: str, at: int) -> bool:
    before = text[max(at - 4, 0) : at]
    # An escaped line break, an escape in a URL and a colour code all end in a letter or digit.
    return not before[-1:].isalnum() or bool(re.search(r"(?:\\[nrt]|%\w\w|[\[\d]m)$", before))


def _private_keys(text: str) -> Iterator[Span]:
    """Each line of a key apart, so that numbering, quoting and indentation stay as they are."""
    edges = list(_KEY_EDGE.finditer(text))
    for index, edge in enumerate(edges):
        if "BEGIN" in text[max(edge.start() - 20, 0) : edge.start()]:
            start = edge.end()
            following = edges[index + 1].start() if index + 1 < len(edges) else len(text)
            yield from _key_lines(text, start, min(following, start + MAX_KEY_CHARACTERS))
        elif not index:
            yield from _key_lines(text, max(edge.start() - MAX_KEY_CHARACTERS, 0), edge.start())


def _key_lines(text: str, start: int, end: int) -> Iterator[Span]:
    closing = text.find("-----END", start, end)
    pieces = [m for m in _KEY_PIECE.finditer(text, start, end if closing < 0 else closing) if m[1]]
    body = [m for m in pieces if len(m[1]) >= 40 or (len(m[1]) >= 16 and looks_random(m[1]))]
    yield from (piece.span() for piece in body)
    if closing >= 0:
        # The last line is too short to be told by its looks.
        yield from (line.span(1) for line in _KEY_LINE.finditer(text, start, closing))


def _assignments(text: str, words: Container[str], private: bool) -> Iterator[Span]:
    lower = text.encode("ascii", "replace").lower().decode()
    plain: set[str] = set()
    for match in (match for shape in _ASSIGNMENTS for match in shape.finditer(lower)):
        span = match.span("quoted" if match["quote"] else "bare")
        value, at = text[span[0] : span[1]], match.start()
        if value.isalpha() and not (private or value in words or lower[at] in "ps"):
            continue
        before, after = _NAME_BEFORE.search(text[max(at - 60, 0) : at]), _NAME_AFTER.match(text, at)
        assert before and after
        name = before[0] + after[0]
        sign = match["sign"] or name.startswith("--")
        if not (sign and is_secret_name(name)) or (sign == "," and not match["quote"]):
            continue
        quoted = bool(match["quote"])
        if _is_secret_value(name, value, quoted, private):
            yield span
        elif not _is_stock(value) and is_word_password(text, span, name, match["sign"], quoted):
            plain.add(value)
            yield span
        elif value in words:
            yield span
    # A test that sets such a password goes on to pass it, or to compare with it.
    for match in _QUOTED_WORD.finditer(text) if plain else ():
        if match[2] in plain:
            yield match.span(2)


def _is_secret_value(name: str, value: str, quoted: bool, private: bool) -> bool:
    if (value.isalpha() or _is_stock(value)) and not private:
        return False
    if is_stand_in(value) or is_path(value):
        return False
    if not quoted and (_CODE.search(value) or re.fullmatch("[a-z]+(?:_[a-z]+)+", value)):
        return False
    password = bool(_PASSWORD_NAME.search(name))
    telling = password or bool(_TOKEN_NAME.search(name))
    if private and telling:
        return len(value) >= 6
    if " " in value or not value.isascii() or _PATTERN.search(value):
        return False
    if _WORDS.fullmatch(value) and not (looks_random(value) and len(value) >= 16):
        return password and (quoted or name.isupper()) and any(c.isdigit() for c in value)
    mixed = bool(re.search(r"\d|\w[!@#$%^*+]", value) and re.search("[A-Za-z]", value))
    if password:
        return (mixed and len(value) >= 6) or (len(value) >= 20 and value.count("-") >= 3)
    if telling or name.isupper():
        return mixed and len(value) >= 12
    return len(value) >= 16 and looks_random(value)
