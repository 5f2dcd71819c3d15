"""What each signal is worth. docs/loom.md describes them; `benchmarks/loom_fit.py` refits them."""

FILE = {
    "words": 1.1,
    "title_words": 1.45,
    "word_pairs": 0.6,
    "path": 0.7,
    "title_path": 1.05,
    "path_pairs": 0.65,
    "file_name": 0.85,
    "title_names": 0.4,
    "defines": 0.5,
    "frame": 0.7,
    "imported": 1.35,
    "best_passage": 1.65,
    "best_words": 0.7,
    "best_phrase": 1.4,
    "best_member": 1.0,
    "best_rare_name": 0.7,
    "best_name": 1.15,
}

PASSAGE = {
    "words": 0.25,
    "local_words": 1.5,
    "symbol_words": 1.6,
    "title_words": 1.1,
    "phrase": 0.85,
    "name": 0.7,
    "title_name": 1.0,
    "title_symbol": 0.5,
    "rare_name": 0.5,
    "member": 0.6,
    "qualified": 1.05,
    "owner": 1.2,
    "title_owner": 1.65,
    "frame": 0.3,
    "branches": 1.2,
    "private": 0.75,
    "class_body": -1.45,
    "commentary": -0.5,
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
    "title_name": 2.0,
    "name": 1.0,
    "title_symbol": 3.0,
    "rare_name": 2.0,
    "whole_name": 2.5,
    "qualified": 4.0,
    "member": 2.0,
    "title_owner": 0.5,
    "phrase": 1.0,
}
TARGET_FILE = FILE_BY_JUDGEMENT | {"named": 4.0, "title_path": 1.5, "title_words": 1.0}
