"""What each signal is worth. `benchmarks/loom_fit.py` refits FILE and PASSAGE."""

FILE = {
    "words": 0.81,
    "title_words": 0.25,
    "word_pairs": 0.96,
    "path": 0.74,
    "path_pairs": 1.07,
    "file_name": 0.89,
    "defines": 0.97,
    "frame": 0.78,
    "imported": 1.35,
    "best_passage": 1.34,
    "second_passage": 0.98,
    "best_phrase": 1.47,
    "best_member": 1.23,
    "best_name": 1.29,
    "whole_file_name": 0.25,
    "folder": 1.42,
    "best_title_share": 1.29,
    "likelihood": 0.49,
    "title_phrase": 1.4,
    "crowded": -0.17,
    "area": 0.78,
    "best_branches": 0.44,
    "commentary": -0.25,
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

# Set by judgement: a benchmark case has no tags, no earlier turn and no uncommitted work, and its
# answer is never a test or a document, so a fit would learn nothing here, or learn it wrongly.
FILE_BY_JUDGEMENT = {
    "named": 2.4,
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

# PASSAGE suits a bug report, whose fix is in logic near the names that it quotes. These suit a
# one-line order such as "raise the late fee", whose target is the named definition itself.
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
