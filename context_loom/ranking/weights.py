"""What each signal is worth. `benchmarks/loom_fit.py` refits FILE and PASSAGE."""

FILE = {
    "words": 0.2,
    "word_pairs": 0.45,
    "whole_file_name": 0.25,
    "path_pairs": 0.55,
    "file_name": 0.86,
    "defines": 1.13,
    "frame": 1.2,
    "imported": 1.25,
    "best_passage": 1.24,
    "second_passage": 0.62,
    "best_phrase": 1.05,
    "best_member": 1.07,
    "best_name": 0.76,
    "folder": 1.28,
    "best_title_share": 0.86,
    "likelihood": 0.6,
    "title_phrase": 1.26,
    "crowded": -0.29,
    "area": 1.36,
    "best_prose_phrase": 0.98,
    "history": 1.98,
    "commentary": -0.98,
    "branches": 0.53,
    "path": 0.75,
    "quoted_words": 0.85,
    "prose_words": 0.83,
    "documented": 1.2,
}

PASSAGE = {
    "words": 0.6,
    "local_words": 1.36,
    "symbol_words": 1.58,
    "title_words": 0.42,
    "phrase": 0.84,
    "name": 0.9,
    "title_name": 0.24,
    "title_symbol": 0.65,
    "rare_name": 0.6,
    "member": 0.59,
    "qualified": 1.43,
    "owner": 0.91,
    "title_owner": 1.6,
    "frame": 0.53,
    "branches": 0.98,
    "private": 0.81,
    "special": 0.6,
    "length": 0.85,
    "spoken_name": 0.96,
    "title_share": 1.63,
    "prose_phrase": 0.99,
    "owner_in_title": 0.41,
    "class_body": -0.82,
    "commentary": -0.31,
}

# Set by judgement: a benchmark case has no tags, no earlier turn and no uncommitted work, and its
# answer is never a test or a document, so a fit would learn nothing here, or learn it wrongly.
FILE_BY_JUDGEMENT = {
    "named": 2.4,
    "tagged": 4.0,
    "last_turn": 1.5,
    "uncommitted": 0.5,
    "recent": 0.3,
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
TARGET_FILE = FILE_BY_JUDGEMENT | {
    "history": 0.5,
    "named": 3.0,
    "title_path": 1.5,
    "title_words": 1.0,
}
