"""Plain English, which spares the model a question or says which answer to presume.

All wording is kept in this file. A few stems of other languages are here too, where they are safe.
"""

import re

from agents.deck.request.parts import MentionRole, PartKind
from agents.patterns import regex
from context_loom.words import split_words

_LEAD_IN = regex(
    r"(?:@\S+|\W|(?:please|pls|(?:can|could|would|will) you|now|also|then|just|and|but|so|ok|let's"
    r"|(?:i|we)(?: would|'d)? (?:want|need|like)(?: you)? to|(?:in|for) @?\S+)\b)*"
)
_ORDER = regex(
    "add|bump|change|convert|create|delete|document|drop|extract|fix|implement|make|modify|move"
    "|refactor|remove|rename|replace|rewrite|set|update|use|write"
    "|correct|improve|optimi[sz]e|simplify|split|put|give|handle|support|swap|turn|raise|return"
)
_OPENINGS: dict[PartKind, str] = {
    "context": r"(?:thanks|thank you|hi|hello|hey)\W*$"
    r"|(?:don't|do not) (?:touch|change|edit|modify)",
    "answer": r"(?:what|why|how|where|which|who|when|is|are|does|did)\b(?! about| not).*\?"
    r"|(?:what|why|how|where) (?:is|are|do|does|should|can)\b"
    r"|(?:explain|describe|summari[sz]e|review"
    r"|compare|analy[sz]e|suggest|understand|(?:tell|show|give|walk) me|list (?:the|all))\b"
    r"(?!.* (?:in|to) (?:an?|the|its) (?:readme|comment|doc))",
    "run": r"(?:(?:re)?start|stop|kill) (?:the )?(?:\w+ )?(?:server|watcher)"
    r"(?: in the background| again)?\W*$"
    r"|(?:(?:re-?)?run|execute|install|commit)(?: |\W*$)"
    r"(?!(?:\w+ )?(?:should|must|is|are|fails|crashes)\b)",
    "change": rf"(?:{_ORDER.pattern})\b(?![(.]\w| (?:me|sense|is|of|fails|crashes"
    r"|(?:type|value) of|an? (?:summary|overview) of [^.]*$)\b)"
    r"|(?!(?:i|we|should) ).*\b(?:should|shouldn't|must|needs|has to)\b[^?]*$",
}
_STATEMENT = regex(r"\b(?:is|are|were|has|have|had|the|it|this|that|i|we|but|when)\b")
_FILLER = (
    r"(?: (?:the|a|old|unused|functions?|methods?|class|files?|constant|one in))*"
    r"(?: \S+(?:,|,? and| or)){0,6} [@`'\"]?(?:\S+[./:])?$"
)
_ROLES: dict[MentionRole, str] = {
    "keep": r"\b(?:except(?: for)?|but not|apart from|other than|all but"
    r"|(?:don't|not|never|without) (?:touch|chang|edit|modify)\w*)",
    "source": r"\b(?:(?<!'d )(?<!would )like|as|as in|see|according to|based on|next to|after"
    r"|before|below|above|similar to|(?:described|documented|specified|shown) in|match(?:es|ing)?"
    r"|following|than|unlike|mirroring|consistent with)",
    "remove": r"\b(?:remove|delete|drop|rename|get rid of)",
}


def _cue(pattern: str) -> re.Pattern[str]:
    return regex(pattern, re.IGNORECASE)


SMALL_WORDS = frozenset(
    split_words(
        "the and for that this with when not should must also its are has have from into then "
        "make add return use function method all but too please can you new def self"
    )
)
JOINING_WORDS = frozenset({"and", "but", "then", "not", "the", "with", "from", "into"})
CURIOSITY = _cue(
    r"[?？؟]|\b(?:(?:how|what|why|where|whether|about)\b|wonder|curious|underst|know|confus|expla"
    r"|overview|summar|purpose|meaning|help|opinion|thought"
    r"|erklär|expli[cq]|spiega|объясн|(?:wie|wo|warum|cómo|qué|dónde|pourquoi|как|что)\b)"
)
TESTS = _cue(
    r"(?<![a-z])(?:py|unit)?test(?!ament| (?:it|them)\b)"
    r"|\b(?:suite|specs?|ci|pruebas?)\b|тест|测试|テスト"
)
FAILING = _cue(
    r"\b(?:fail|pass(?:es|ing)?\b|red\b|green|broke|fehl|falla|falha|échou|пада)|失败|失敗"
)
DOCUMENTING = _cue(
    r"do[ck](?:s|u|string)|jsdoc|[ck]omm?ent|describ|mention|expla|typo|todo|note|spell|changelog|文档|注释"
)
PRUNING = _cue(r"\b(?:remov|delet|drop|simplif|no longer|rid of|only|always|regardless|stop)")
COPYING = _cue(r"\b(?:cop(?:y|ie)|duplicate|alias|keep|extract|wrapper|same as|add\b)")
USING = _cue(r"\b(?:use|call)s? (?:it|that|this|them|`?\w+[_A-Z(`])")
UPKEEP = _cue(
    r"update|call|import|\buse|usage|referen|everywhere|test|doc|readme|throughout|because|sure|break"
)
COMPLAINT = _cue(r"\b(?:fix|crash|fail|avoid|prevent|instead of|not|n't|never|longer|without|e\.g)")
SOUND = _cue(r"\b(?:fine|works?|correct(?:ly)?|ok|okay|already|right)\b")
FURTHER = _cue(
    r"(?:and )?(?:also|additionally|separately),? (?:make )?the "
    r"(?!(?:function|method|result)\b|.*\b(?:it|its|them|this|there)\b)"
)
WITHDRAWING = _cue(r"\b(?:only|just|instead|skip|leave|forget|never ?mind|no need|don.t|do not)\b")
FOLLOW_UP = _cue(r"\b(?:the same|same for|likewise)\b")
WRITING_TESTS = _cue(r"\b(?:add|write|create) (?:\w+ ){0,2}tests?(?: (?:for|that|to|of)\b|\W*$)")
SHARED_PLACE = _cue(r"(?!.*\b(?:it|this|them|mention|document)\b)and .* (?:in|at|of) ")
EVERY = _cue(r"\b(?:all|every|each) (?:of )?(?:the )?(?:functions?|methods?)\b")
# "Run the jobs in parallel" and "commit the transaction" are changes to the code.
SHELL_OBJECT = _cue(
    r"`|\b(?:tests?|py\w+|checks?|lint\w*|dep\w+|this|it|changes?|everything|server|watcher)\b|^\W*\w+\W*$"
)
BUILD = _cue(
    r"\b(?:build|checks?|pipeline) (?:is |are |keeps? |\w+n't |not )*(?:fail|broke|red\b|pass)"
    r"|\b(?:fix the|broken|failing) (?:build|checks?)\W*$"
)
STAYING = _cue(
    r"\b(?:keeps?|stay|remain|continue|still|make sure)\b(?:(?!fail).)* (?:pass|green)\w*"
)
CALLERS = _cue(
    r"^(?!.*\b(?:if|where|as|not|without)\b).*(?:update|adjust|change|fix) .*call(?:er|s it| site)"
)
REFERRING = _cue(r"\b(?:it|its|them|this|there|(?:the|that) helper|callers?)\b")
GOING_ON = _cue(r"(?:\w+,? )?(?:it|its|this|that|they)\b")
POLITE = _cue(
    r"(?:can|could|would|will|shall) (?:you|we) "
    r"(?!(?:\w+ ){0,2}(?:me|what|why|how|where|if|whether)\b)"
)
WISH = _cue(r"\b(?:should|must|needs)\b")
WANTING = _cue(r"^(?:i|we)(?: would|['’]d)? (?:want|need|like)\b|\bwould be \w+ (?:to|if)\b")
# These end where a mention starts.
PLACING = _cue(r"\b(?:in|to|into|from|update|fix|edit|change|create|and)(?: the| a| a new)? [@`]?$")
LISTING = _cue(r"(?:\b(?:in|into|from|and|both)|,)(?: the)? [@`]?(?:\w+\.)?$")
SETTING = _cue(r"\b(?:to|be|say|of) [`'\"v$]?$")


def is_english(words: str) -> bool:
    return bool(_STATEMENT.search(words.lower()) or kind_of(words))


def is_foreign(words: str) -> bool:
    """A few words of ASCII could be either."""
    small = SMALL_WORDS | {"to", "of", "on", "if", "or", "by", "at", "as"}
    unmarked = len(words.split()) > 3 and small.isdisjoint(split_words(words))
    return not is_english(words) and (unmarked or not words.isascii())


def stands_as_name(word: str, words: str) -> bool:
    """As a subject or an object with no article: "total should", "in total", "fix total"."""
    start = r"(?:^|^(?:and|then|but|also),? |^\w+ (?=\S+$)|\w\.)"
    governed = rf"\b(?:{_ORDER.pattern}|in|to|of|for|from|and|both|except|touch) |, "
    closed = r"\W*$|[,;:]| (?:in|to|and|so|should|must|needs|alone|return|raise|throw)\b"
    name = rf"(?-i:{re.escape(word)})\b"
    subject = rf"{start}{name}(?! (?:the|an?|it|them|all)\b)" if word.islower() else "(?!)"
    made = rf"\b(?:make|let|have) {name} (?!\w*(?:[^s]s|ing|ion)\b)"
    bound = rf"^the {name} (?:should|must|needs)\b|(?:^|{governed}){name}(?:{closed})"
    return bool(re.search(rf"{subject}|{made}|{bound}", words, re.IGNORECASE))


def alters_tests(words: str) -> bool:
    """Tests that exist are what is to be changed or removed."""
    verb = r"\b(?:update|adjust|adapt|change|rename|remove|delete|skip|move|port|convert|rewrite)"
    between = r"(?:(?! (?:so|until|because|add|write|make|get|run|fix)\b).){0,40}"
    forbidden = re.search(rf"(?:n't|not|never) {verb}", _plain(words))
    return not forbidden and bool(re.search(rf"{verb}\b{between}test", _plain(words)))


def kind_of(words: str) -> PartKind | None:
    bare = _bare(words)
    return next((kind for kind, opening in _OPENINGS.items() if re.match(opening, bare)), None)


def opens_with_order(words: str, verb: str = "") -> bool:
    first = _bare(words).partition(" ")[0]
    return bool(_ORDER.fullmatch(first)) and verb in ("", first) and kind_of(words) == "change"


def after_verb(words: str) -> str:
    """An order's first word says what to do, and not where."""
    return words if WISH.search(words) else _bare(words).partition(" ")[2]


def is_only_a_wish(words: str) -> bool:
    """It may lead up to a question: "It should return 3. Why?", "I need to add a flag. Where?"."""
    return not opens_with_order(words) or bool(
        re.match(r"(?:i|we) (?!.* you )|[^?]*: .*\?", _plain(words))
    )


def orders_after_question(words: str) -> bool:
    """In "explain how to add and remove items" the verbs belong to the question."""
    own_object = re.match(r"fix\b|\w+ (?:it|them|this|that|the|its|an?|any|all)\b", _bare(words))
    return bool(own_object or re.match(r"(?:and )?(?:then|please)\b", _plain(words)))


def removed_words(words: str) -> list[str]:
    """The object of an order to take something out: "drop the sleep", "swap the prints for…"."""
    ends = r"(?= (?:in|of|from|for|with|by|and|that|so|to)\b|[.,;]|$)"
    order = rf"(?:remove|delete|drop|replace|swap) (?:all )?the ((?:\w+ ){{0,2}}?\w+){ends}"
    match = re.match(order, _bare(words))
    return match[1].split() if match else []


def is_statement(words: str) -> bool:
    """English that reports something, as far as its small words show."""
    bare = _bare(words)
    openings = "i|we|it|this|that|the|an?|there|when|which|because|since|my|our"
    subject = re.match(rf"(?:{openings}|\S+ (?:is|was|(?!this|its)\w+s))\b", bare)
    return bool(subject and _STATEMENT.search(bare))


def role_of(mention: str, words: str) -> MentionRole | None:
    """The role that the words just before the mention give it."""
    match = re.search(rf"(?<!\w){re.escape(mention)}(?!\w)", words, re.ASCII)
    if not match:
        return None
    before, after = _plain(words[: match.start()][-200:]), _plain(words[match.end() :][:200])
    if re.match(r"\W* (?:alone|untouched|unchanged|as it is|as is)\b", after):
        return "keep"
    if re.match(r"(?:so )?(?:wie|comme|como|come|zoals|jak|как) ", before):
        return "source"
    role = next((role for role, cue in _ROLES.items() if re.search(cue + _FILLER, before)), None)
    # "Remove the total line" and "remove parse's cache" do not remove the definition.
    whole = r"[`'\"()]*(?:\W*$|[,;]| (?:to|and|function|method|class|constant|file|everywhere)\b)"
    partial = not re.match(whole, after) or " from " in after
    return None if role == "remove" and partial else role


def _bare(words: str) -> str:
    text = _plain(words)
    lead_in = _LEAD_IN.match(text)
    return text[lead_in.end() :] if lead_in else text


def _plain(words: str) -> str:
    return words.lower().replace("’", "'")
