import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from context_loom.tokens import estimate_tokens
from context_loom.words import compounds, neighbours, split_words


@pytest.mark.parametrize(
    "spellings",
    [
        ("parse", "parses", "parsing", "parsed", "PARSE"),
        ("query", "queries"),
        ("ship", "shipping"),
        ("class", "classes"),
        ("validate", "validation", "validator"),
        ("http server", "HTTPServer", "http_server", "http-server"),
        ("user ids", "userIDs"),
        ("Größe", "GRÖSSE", "grosse"),
        ("café", "cafe\u0301", "cafe"),
        ("скидка", "Скидки", "скидку"),
    ],
)
def test_spellings_of_a_word_meet(spellings):
    assert len({tuple(split_words(text)) for text in spellings}) == 1


def test_an_identifier_meets_its_words_however_they_are_joined():
    assert compounds("TAX_RATE") == compounds("taxRate") == neighbours("tax rate")
    assert compounds("PostgreSQL plain") == split_words("postgresql")


def test_text_without_spaces_is_cut_into_pairs():
    assert split_words("计算税率") == ["计算", "算税", "税率"]
    assert split_words("税 rate") == ["税", "rat"]


def test_vowel_signs_do_not_break_a_word():
    assert split_words("कीमत") == ["कीमत"]


def test_encoded_blobs_give_no_words():
    assert split_words("aB3" * 100) == []


def test_other_scripts_take_more_tokens_than_ascii():
    assert [estimate_tokens(text) for text in ("", "abcd" * 5, "税" * 20)] == [0, 5, 25]


@settings(max_examples=50, derandomize=True, database=None, deadline=None)
@given(st.text(), st.text())
def test_joining_texts_never_adds_tokens(first, second):
    assert estimate_tokens(first + second) <= estimate_tokens(first) + estimate_tokens(second)
