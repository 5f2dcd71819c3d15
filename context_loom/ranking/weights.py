"""What each signal is worth. docs/loom.md describes them; `benchmarks/loom_fit.py` refits them."""

FILE = {
    "words": 1.13,
    "title_words": 0.95,
    "word_pairs": 0.59,
    "path": 0.66,
    "title_path": 0.89,
    "path_pairs": 0.65,
    "file_name": 0.92,
    "title_names": 0.25,
    "defines": 0.59,
    "frame": 0.64,
    "imported": 0.37,
    "central": 0.66,
    "best_passage": 1.19,
    "second_passage": 0.87,
    "best_words": 0.77,
    "best_phrase": 1.48,
    "best_member": 0.9,
    "best_rare_name": 0.53,
    "best_name": 1.09,
}

PASSAGE = {
    "words": 0.38,
    "local_words": 1.49,
    "symbol_words": 1.81,
    "title_words": 0.71,
    "phrase": 0.86,
    "name": 0.7,
    "title_name": 1.0,
    "title_symbol": 0.57,
    "rare_name": 0.42,
    "member": 0.69,
    "qualified": 1.27,
    "owner": 1.15,
    "title_owner": 1.6,
    "frame": 0.27,
    "branches": 1.27,
    "private": 0.79,
    "class_body": -1.47,
    "commentary": -0.49,
}

# Set by judgement: the benchmark has no history and no earlier turn, and its answer is never a
# test or a document, so a fit would learn nothing about these, or the wrong thing.
FILE_BY_JUDGEMENT = {
    "named": 2.0,
    "tagged": 4.0,
    "last_turn": 1.5,
    "uncommitted": 0.5,
    "history": 0.5,
    "tested": 0.3,
    "test": -3.0,
    "prose": -2.5,
    "aside": -2.0,
    "data": -1.0,
}

# A bug report leads to logic near the names it quotes; a one-line order leads to the name itself.
TARGET = {
    "title_words": 4.0,
    "spoken_name": 3.0,
    "name": 1.0,
    "title_symbol": 3.0,
    "rare_name": 2.0,
    "whole_name": 2.0,
    "uses_named": 2.5,
    "qualified": 4.0,
    "member": 2.0,
    "title_owner": 0.5,
    "phrase": 1.0,
}
TARGET_FILE = FILE_BY_JUDGEMENT | {"named": 3.0, "title_path": 1.5, "title_words": 1.0}
