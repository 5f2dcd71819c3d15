import pytest
from support.projects import LIBRARY, write

LOANS = "lending/loans.py"


@pytest.fixture
def loom(loom_of):
    extras = {"my notes/to do.txt": "milk\n", "cache/a.py": "", "tests/a.py": "", "app/[id].ts": ""}
    return loom_of({**LIBRARY, **extras, ".env": "K=canary", "logo.png": b"\0"})


@pytest.mark.parametrize(
    ("request_", "expected"),
    [
        ("fix @lending/loans.py.", (LOANS, None, None)),
        ("(see @./lending/loans.py), then", (LOANS, None, None)),
        ("what is in `@loans.py`?", (LOANS, None, None)),
        ("修改@lending/loans.py中的函数", (LOANS, None, None)),
        ("@lending\\Loans.py's end", (LOANS, None, None)),
        ("@lending/loans.py:9-11", (LOANS, 9, 11)),
        ("@lending/loans.py:19-999", (LOANS, 19, 21)),
        ("@lending/loans.py:3:", (LOANS, 3, 3)),
        ("@lending/loans.py::renew", (LOANS, 13, 16)),
        ("@lending/loans.py::Loan.renew()", (LOANS, 13, 16)),
        ('@"my notes/to do.txt":1', ("my notes/to do.txt", 1, 1)),
        ('"@my notes/to do.txt"', ("my notes/to do.txt", None, None)),
        ('"@loans.py is slow"', (LOANS, None, None)),
        ("@my\\ notes/to\\ do.txt", ("my notes/to do.txt", None, None)),
        ("@app/[id].ts", ("app/[id].ts", None, None)),
        ("@lending/ and @lending", ("lending", None, None)),
    ],
)
def test_tags_are_read_as_people_type_them(loom, request_, expected):
    pack = loom.pack(request_)
    assert ([(tag.path, tag.start, tag.end) for tag in pack.tags], pack.notes) == ([expected], ())
    assert pack.tags[0].text in request_


@pytest.mark.parametrize(
    "request_",
    [
        "write to help@lending",
        "add @property and @app.route('/x')",
        "@cache\ndef f(): pass",
        "@cache\n@other\ndef f(): pass",
        "use @cache(size=1)",
        "install @angular/core, says @someone",
        "a @ b, @/ and @...",
    ],
)
def test_addresses_decorators_and_handles_are_no_tags(loom, request_):
    pack = loom.pack(request_)
    assert (pack.tags, pack.notes) == ((), ())


@pytest.mark.parametrize(
    ("tag", "advice"),
    [
        ("@lending/laons.py", "Did you mean @lending/loans.py?"),
        ("@shelv.py", "Did you mean @lending/shelf.py?"),
        ("@wrong/shelf.py", "Did you mean @lending/shelf.py?"),
        ("@lendng", "Did you mean @lending?"),
        ("@zzzzzzzz.py", "is not in the project."),
        ("@a.py", "fits several paths: cache/a.py, tests/a.py"),
        ("@loans.py::renev", "Did you mean Loan.renew?"),
        ("@loans.py:500", "has 21 lines"),
        ("@logo.png", "not text"),
    ],
)
def test_an_unusable_tag_is_explained(loom, tag, advice):
    pack = loom.pack(tag)
    assert pack.tags == ()
    assert pack.notes[0].startswith(tag)
    assert advice in pack.notes[0]
    assert advice in pack.text


@pytest.mark.parametrize("tag", ["@.env", "@link", "@.git/config", "@../outside.txt", "@out"])
def test_a_tag_reaches_no_secret_and_nothing_outside(loom, root, tag):
    write(root, {"../outside.txt": "canary", ".git/config": "canary"})
    (root / "link").symlink_to(".env")
    (root / "out").symlink_to("../outside.txt")
    pack = loom.pack(tag)
    assert "is left out" in pack.notes[0]
    assert "canary" not in pack.text


def test_an_ignored_file_can_be_tagged_by_its_full_path(loom, root):
    write(root, {".gitignore": "*.log", "run.log": "disk full\n"})
    assert "1|disk full" in loom.pack(f"@{root}/run.log").text
