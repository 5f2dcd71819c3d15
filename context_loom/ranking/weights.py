"""What each signal is worth. docs/loom.md describes them; `benchmarks/loom_fit.py` refits them."""

FILE = {
    "words": 1.05,
    "title_words": 1.15,
    "word_pairs": 0.38,
    "path": 0.59,
    "title_path": 0.91,
    "path_pairs": 0.52,
    "file_name": 0.95,
    "title_names": 0.26,
    "defines": 0.66,
    "frame": 0.64,
    "imported": 0.15,
    "central": 0.75,
    "best_passage": 1.07,
    "second_passage": 0.91,
    "best_words": 0.73,
    "best_phrase": 1.53,
    "best_member": 0.89,
    "best_rare_name": 0.55,
    "best_name": 1.15,
}

PASSAGE = {
    "words": 0.36,
    "local_words": 1.46,
    "symbol_words": 1.85,
    "title_words": 0.67,
    "phrase": 0.85,
    "name": 0.69,
    "title_name": 1.01,
    "title_symbol": 0.59,
    "rare_name": 0.44,
    "member": 0.7,
    "qualified": 1.26,
    "owner": 1.17,
    "title_owner": 1.62,
    "frame": 0.31,
    "branches": 1.23,
    "private": 0.81,
    "class_body": -1.51,
    "commentary": -0.48,
}

# Set by judgement: the benchmark has no history, no earlier turn and no language without imports,
# and its answer is never a test or a document, so a fit would learn nothing here, or wrongly.
FILE_BY_JUDGEMENT = {
    "named": 2.0,
    "tagged": 4.0,
    "last_turn": 1.5,
    "uncommitted": 0.5,
    "history": 0.5,
    "tested": 0.3,
    "called": 0.3,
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
