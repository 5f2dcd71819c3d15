import pytest
from support.projects import commit, git, write

TWINS = dict.fromkeys(("a/one.py", "b/two.py"), "def send(mail):\n    return deliver(mail)\n")


def best(loom, query, **options):
    return loom.pack(query, **options).files[0].path


@pytest.mark.parametrize(
    ("request_", "target"),
    [
        ("raise the late fee to 1", "LATE_FEE"),
        ("allow three renewals at most", "MAX_RENEWALS"),
        ("make the author search case-insensitive", "find_by_author"),
        ("fine_for should use LATE_FEE twice", "fine_for"),
        ("Loan.renew needs a docstring", "Loan.renew"),
        ("add a method is_overdue to Loan", "Loan"),
        ("reword 'cannot be kept any longer'", "Loan.renew"),
        ("mention pip under Install in the readme", "Install"),
        ("add a test for late returns", "test_fine_for_a_late_return"),
        ("newest_first возвращает не тот порядок", "newest_first"),
    ],
)
def test_a_one_line_request_finds_its_symbol(loom, request_, target):
    assert loom.rank_symbols(request_)[0][0].symbol.qualified == target


def test_symbols_can_be_confined_and_counted(loom):
    found = loom.rank_symbols("book", 2, paths=["lending/shelf.py"])
    assert [definition.path for definition, _ in found] == ["lending/shelf.py"] * 2
    assert sum(score for _, score in found) == pytest.approx(1)
    assert loom.rank_symbols("zebra") == []


@pytest.mark.parametrize(
    ("comment", "request_"),
    [
        ("计算订单的税率", "修改税率"),
        ("Расчёт скидки", "измени скидку"),
        ("Größe prüfen", "die GRÖSSE"),
    ],
)
def test_other_languages_are_searched(loom_of, comment, request_):
    loom = loom_of({"a.py": "def f(): pass\n", "b.py": f"# {comment}\ndef g(): pass\n"})
    assert loom.rank_symbols(request_)[0][0].symbol.name == "g"


@pytest.mark.parametrize(
    "clue",
    [
        'File "/srv/app/b/two.py", line 2, in send',
        'File "C:\\app\\b\\two.py", line 2',
        "at send (/srv/b/two.py:2:5)",
        'File "\x1b[35mb/two.py\x1b[0m", line 2',
        "see two.py",
        "b.two.send is at fault",
    ],
)
def test_a_place_in_the_request_decides_between_equals(loom_of, clue):
    file = loom_of(TWINS).pack(f"mail is lost\n{clue}").files[0]
    assert file.path == "b/two.py"
    assert ("stack trace" in file.reason) == clue.startswith(("File", "at"))


def test_source_outranks_tests_documents_and_examples(loom_of):
    paths = ("docs/a.md", "examples/a.py", "pkg/a.test.js", "tests/a.py", "zoo/a.py")
    assert best(loom_of(dict.fromkeys(paths, "deliver(mail)\n")), "deliver mail") == "zoo/a.py"


@pytest.mark.parametrize(
    ("path", "text", "suffix"),
    [
        ("main.py", "from b.two import x", "py"),
        ("b/main.js", "import x from './two.js'", "js"),
        ("main.c", '#include "b/two.h"', "h"),
        ("tests/test_two.py", "", "py"),
    ],
)
def test_a_match_lifts_what_it_imports_or_tests(loom_of, path, text, suffix):
    files = {
        f"a/one.{suffix}": "mail\n",
        f"b/two.{suffix}": "mail\n",
        path: f"{text}\nlost(mail)\n",
    }
    ranked = [file.path for file in loom_of(files).pack("lost mail").files]
    assert ranked.index(f"b/two.{suffix}") < ranked.index(f"a/one.{suffix}")


def test_a_match_lifts_what_it_calls_without_importing(loom_of):
    files = {"a.go": "func one() { mail() }", "b.go": "func two() { mail() }"}
    pack = loom_of({**files, "c.go": "func lost() { two() }"}).pack("lost mail")
    assert [file.path for file in pack.files] == ["c.go", "b.go", "a.go"]


def test_the_last_turn_decides_and_carries_a_bare_follow_up(loom_of):
    loom = loom_of(TWINS)
    assert best(loom, "send") == "a/one.py"
    assert best(loom, "send", recent=["b/two.py", "gone.py"]) == "b/two.py"
    assert "deliver" in loom.pack("now undo that", recent=["b/two.py"]).text


def test_uncommitted_work_and_related_commits_decide(loom_of, root):
    loom = loom_of(TWINS)
    commit(root)
    write(root, {"b/two.py": TWINS["b/two.py"] + "\n"})
    assert best(loom, "send retries") == "b/two.py"
    commit(root, "Add retries")
    write(root, {"a/one.py": TWINS["a/one.py"] + "\n"})
    commit(root, "Tidy")
    assert best(loom, "send retries") == "b/two.py"


@pytest.mark.parametrize(
    "query",
    [
        "",
        "the",
        '" OR * NEAR( \0 \udce9',
        "a." * 100_000,
        "<!--" * 50_000,
        "@" * 100_000,
        "x" * 10**6,
    ],
    ids=lambda query: repr(query[:8]),
)
def test_any_text_is_a_valid_query(loom, query):
    assert loom.pack(query, 300).tokens <= 300


def test_the_end_of_a_long_log_is_read(loom):
    assert best(loom, "log\n" + "noise\n" * 20_000 + "newest_first") == "lending/shelf.py"


def test_a_file_at_the_top_is_found_by_its_bare_name(loom_of):
    loom = loom_of({"requirements.txt": "flask\n", "app.py": "import httpx\n"})
    assert best(loom, "add httpx to requirements") == "requirements.txt"


def test_a_quoted_name_with_hyphens_is_taken_for_a_file(loom_of):
    loom = loom_of({"a.js": "line width, line width", "rules/line-width.js": "check()"})
    assert "named" in loom.pack("let `line-width` skip comments").files[0].reason


def test_the_boilerplate_of_an_issue_form_is_not_searched(loom):
    form = "\n### Loan\n**Late fee**\n- [x] find by author\nrenew: 1.2.3\nbook==2.0\n<!-- shelf -->"
    assert loom.pack(f"zebra{form}").files == ()


def test_a_folder_in_the_title_tells_namesakes_apart(loom_of):
    loom = loom_of(dict.fromkeys(("mysql/client.py", "postgresql/client.py"), "connect(host)\n"))
    assert best(loom, "connect to postgres") == "postgresql/client.py"


def test_a_file_whose_whole_name_is_in_the_title_leads(loom_of):
    loom = loom_of(dict.fromkeys(("a/id-map.js", "b/id.js"), "check(id)\n"))
    assert best(loom, "check the id") == "b/id.js"


@pytest.mark.parametrize("name", ["fix.py", "bug-list.py"])
def test_a_file_named_like_a_commit_label_can_open_a_request(loom_of, name):
    assert best(loom_of({"a.py": "crash()\n", name: "go()\n"}), f"{name} crashes") == name


def test_a_label_on_a_line_of_its_own_is_not_taken_for_the_title(loom):
    assert loom.pack("[Bug]:\nraise the late fee") == loom.pack("raise the late fee")


@pytest.mark.parametrize("copy", ["a/chart-4.4.1.js", "a/third-party/chart.js"])
def test_a_copied_library_yields_to_the_projects_own_code(loom_of, copy):
    assert best(loom_of(dict.fromkeys((copy, "b/own.js"), "draw(axis)\n")), "axis") == "b/own.js"


def test_the_titles_words_count_for_more_side_by_side(loom_of):
    loom = loom_of({"a.txt": "mail was not all lost\n", "b.txt": "not all was lost mail\n"})
    assert best(loom, "mail is lost") == "b.txt"


def test_one_folder_does_not_fill_the_top_with_equals(loom_of):
    loom = loom_of(dict.fromkeys(("a/w.py", "a/x.py", "b/y.py", "b/z.py"), "send(mail)\n"))
    assert [file.path for file in loom.pack("send").files][:3] == ["a/w.py", "b/y.py", "a/x.py"]


@pytest.mark.parametrize("label", ["smtp:", "fix(smtp):", "refactor(smtp)!:"])
def test_a_label_before_the_title_names_the_part_of_the_project(loom_of, label):
    loom = loom_of(dict.fromkeys(("mail/a.py", "smtp/a.py"), "send(mail, smtp)\n"))
    assert best(loom, f"{label} send mail twice") == "smtp/a.py"


def test_a_report_that_mentions_a_test_in_passing_leads_to_the_source(loom_of):
    code = "def send(mail):\n    return lost(mail)\n"
    others = {f"tests/test_{n}.py": "def test_it(): ...\n" for n in range(9)}
    loom = loom_of({**others, "tests/test_a.py": f"{code}def test_it(): ...\n", "b.py": code})
    body = "\nWhen I send mail it is lost. " * 10
    in_passing = loom.pack(f"Mail is lost when we send it from a test{body}").files
    asked_for = loom.pack(f"Add a test for lost mail{body}").files
    assert in_passing[0].path == "b.py"
    scores = [next(f.score for f in each if "_a." in f.path) for each in (in_passing, asked_for)]
    assert scores[0] < 0.05 < 0.2 < scores[1]


def test_a_report_leads_to_the_logic_and_not_to_a_namesake(loom_of):
    logic = (
        "def _drain(outbox):\n    for letter in outbox:\n        if letter.bounced:\n"
        "            return retry(letter)\n"
    )
    loom = loom_of({"a.py": f"def retry(letter): ...\n\n\n{logic}"})
    report = "retry is skipped\n" + "A bounced letter stays in the outbox for good. " * 6
    assert loom.rank_symbols(report)[0][0].symbol.name == "_drain"


def test_an_old_commit_on_the_same_subject_leads_to_its_file(loom_of, root, monkeypatch):
    loom = loom_of(TWINS)
    commit(root)
    for number, subject in enumerate(("Retry bounced mail", "Tidy", "Rename", "Reformat")):
        path = "a/one.py" if number else "b/two.py"
        commit(write(root, {path: TWINS[path] + "\n" * (number + 1)}), subject)
    first = loom.pack("bounced mail is dropped").files[0]
    assert (first.path, "related commit" in first.reason) == ("b/two.py", True)
    monkeypatch.setattr("context_loom.index.history.MAX_COMMITS", 4)
    commit(write(root, {"c.txt": "more\n"}), "Add a note")
    assert best(loom, "bounced mail is dropped") == "a/one.py"


def test_the_history_follows_a_reset(loom_of, root):
    loom = loom_of(TWINS)
    commit(root)
    commit(write(root, {"b/two.py": TWINS["b/two.py"] + "\n"}), "Retry bounced mail")
    assert best(loom, "bounced mail") == "b/two.py"
    git(root, "reset", "--hard", "HEAD~")
    assert best(loom, "bounced mail") == "a/one.py"


def test_a_matching_document_leads_to_the_folder_of_its_name(loom_of):
    code = dict.fromkeys(("billing/run.py", "courier/run.py"), "def start(order): ...\n")
    loom = loom_of({**code, "docs/courier.md": "A parcel is tracked from the depot.\n"})
    ranked = [file.path for file in loom.pack("order: a parcel is not tracked").files]
    assert ranked.index("courier/run.py") < ranked.index("billing/run.py")


def test_a_reports_sentences_count_for_more_than_its_sample(loom_of):
    loom = loom_of({"a.py": "run(apple)\n", "b.py": "run(pear)\n"})
    assert best(loom, "It breaks\n    make(apple)\nIt happens with a pear only.") == "b.py"
    assert best(loom, "It breaks\n    make(pear)\nIt happens with an apple only.") == "a.py"
