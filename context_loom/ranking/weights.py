"""What each signal is worth. docs/loom.md describes them; `benchmarks/loom_fit.py` refits them."""

FILE = {
    "words": 0.99,
    "title_words": 0.82,
    "word_pairs": 0.75,
    "path": 0.47,
    "title_path": 0.37,
    "path_pairs": 1.02,
    "file_name": 0.94,
    "defines": 0.81,
    "frame": 0.97,
    "imported": 0.67,
    "central": 0.68,
    "best_passage": 1.03,
    "second_passage": 0.92,
    "best_words": 0.73,
    "best_phrase": 1.54,
    "best_member": 1.04,
    "best_rare_name": 0.57,
    "best_name": 1.18,
    "whole_file_name": 0.64,
    "folder": 1.12,
    "best_title_share": 1.07,
}

PASSAGE = {
    "words": 0.64,
    "local_words": 1.27,
    "symbol_words": 1.44,
    "title_words": 0.77,
    "phrase": 0.88,
    "name": 0.69,
    "title_name": 0.47,
    "title_symbol": 0.64,
    "rare_name": 0.54,
    "member": 0.84,
    "qualified": 1.31,
    "owner": 1.24,
    "title_owner": 1.63,
    "frame": 0.63,
    "branches": 1.01,
    "private": 0.94,
    "special": 0.69,
    "length": 0.86,
    "spoken_name": 0.91,
    "class_body": -0.83,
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

# Files are shortlisted before their names and passages are read, so path words count for more.
SHORTLIST = FILE_BY_JUDGEMENT | {
    "words": 1.05,
    "title_words": 1.15,
    "word_pairs": 0.38,
    "path": 0.59,
    "title_path": 0.91,
    "path_pairs": 0.52,
    "title_names": 0.26,
    "defines": 0.66,
    "frame": 0.64,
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
