"""What each signal is worth. docs/loom.md describes them; `benchmarks/loom_fit.py` refits them."""

FILE = {
    "words": 0.65,
    "title_words": 0.28,
    "word_pairs": 0.75,
    "path": 0.69,
    "path_pairs": 1.0,
    "file_name": 0.79,
    "defines": 0.98,
    "frame": 0.86,
    "imported": 1.49,
    "best_passage": 1.17,
    "second_passage": 1.01,
    "best_phrase": 1.5,
    "best_member": 1.22,
    "best_name": 1.25,
    "whole_file_name": 0.57,
    "folder": 1.1,
    "best_title_share": 1.14,
    "likelihood": 0.59,
    "title_phrase": 1.27,
    "crowded": -0.49,
}

PASSAGE = {
    "words": 0.6,
    "local_words": 1.23,
    "symbol_words": 1.39,
    "title_words": 0.64,
    "phrase": 0.97,
    "name": 0.71,
    "title_name": 0.38,
    "title_symbol": 0.66,
    "rare_name": 0.41,
    "member": 0.74,
    "qualified": 1.38,
    "owner": 1.22,
    "title_owner": 1.64,
    "frame": 0.61,
    "branches": 0.98,
    "private": 0.92,
    "special": 0.7,
    "length": 0.77,
    "spoken_name": 0.92,
    "title_share": 1.51,
    "class_body": -0.82,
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
