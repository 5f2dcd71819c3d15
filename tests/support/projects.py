"""Small projects on disk, with or without a repository."""

import subprocess

LIBRARY = {
    "README.md": "# Lending\n\nLends books.\n\n## Install\n\nRun the setup wizard.\n",
    "lending/__init__.py": "",
    "lending/limits.py": "LOAN_DAYS = 21\nLATE_FEE = 0.5\nMAX_RENEWALS = 2\n",
    "lending/loans.py": '''"""Who has which book."""

from lending import limits


class Loan:
    """One borrowed book."""

    def __init__(self, book, day):
        self.book = book
        self.due = day + limits.LOAN_DAYS

    def renew(self, times):
        if times > limits.MAX_RENEWALS:
            raise ValueError("this book cannot be kept any longer")
        self.due += limits.LOAN_DAYS


def fine_for(loan, today):
    """What a late return costs."""
    return max(0, today - loan.due) * limits.LATE_FEE
''',
    "lending/shelf.py": '''def find_by_author(books, text):
    """The books whose author contains the text."""
    return [book for book in books if text in book.author]


def newest_first(books):
    return sorted(books, key=lambda book: book.year)
''',
    "tests/test_loans.py": """from lending.loans import Loan, fine_for


def test_fine_for_a_late_return():
    assert fine_for(Loan("Emma", 0), 23) == 1
""",
}


def write(root, files):
    for path, content in files.items():
        file = root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return root


def git(root, *arguments):
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    done = subprocess.run(["git", *identity, *arguments], cwd=root, capture_output=True, check=True)
    return done.stdout.decode()


def commit(root, subject="Start"):
    git(root, "init", "-q", "-b", "main")
    git(root, "add", "-A")
    git(root, "commit", "-q", "-m", subject)
