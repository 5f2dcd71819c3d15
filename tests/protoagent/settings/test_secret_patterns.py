import pytest

from agents.core.errors import ConfigError
from context_loom import SecretsRule
from protoagent.settings.config import load_config
from protoagent.settings.home import state_dir
from protoagent.settings.trust import grant, revoke, trust_of


@pytest.fixture
def root(tmp_path):
    (tmp_path / "repo/.git").mkdir(parents=True)
    (tmp_path / "repo/.protoagent").mkdir()
    (tmp_path / "repo/services/api").mkdir(parents=True)
    return tmp_path / "repo"


def configure(root, text, trusted=False):
    (root / ".protoagent/config.toml").write_text(text)
    if trusted:
        grant(trust_of(root))


def closed(root, path):
    return SecretsRule(load_config(root).secrets).matches(path)


def test_patterns_hold_without_trust_but_their_exceptions_do_not(root):
    configure(root, 'secrets = ["*.csv", "!open.csv"]')
    assert closed(root, "a.csv") and closed(root, "open.csv")
    grant(trust_of(root))
    assert closed(root, "a.csv") and not closed(root, "open.csv")


@pytest.mark.parametrize("later", ["secrets = []", "[budget]\nsteps = 3", "broken =", None])
def test_the_last_trusted_patterns_hold_until_the_new_file_is_trusted(root, later):
    configure(root, 'secrets = ["patients/"]', trusted=True)
    if later is None:
        (root / ".protoagent/config.toml").unlink()
    else:
        configure(root, later)
    assert closed(root, "patients/a.txt")
    revoke(root)
    assert closed(root, "patients/a.txt")
    configure(root, "secrets = []", trusted=True)
    assert not closed(root, "patients/a.txt")


@pytest.mark.parametrize("text", ['[budget]\nsecrets = ["*.csv"]', 'Secret = "*.csv"'])
def test_misplaced_patterns_of_an_untrusted_file_hold(root, text):
    configure(root, text)
    assert closed(root, "a.csv")


def test_an_untrusted_file_whose_patterns_cannot_be_read_stops_the_command(root):
    configure(root, 'secrets = ["*.csv"')
    with pytest.raises(ConfigError, match="secrets patterns cannot be applied"):
        load_config(root)


@pytest.mark.parametrize(
    ("pattern", "path"),
    [
        (r"exports\payroll.csv", "exports/payroll.csv"),
        (r".\exports\*.csv", "exports/payroll.csv"),
        ("dumps\\", "dumps/a.sql"),
        ("./dumps/", "dumps/a.sql"),
        ("*.{db,bak}", "x/a.bak"),
        ("{a,b}/*.{x,{y,z}}", "b/c.z"),
        ("ROOT/dumps/", "dumps/a.sql"),
        ("ROOT/dumps/*.sql", "dumps/a.sql"),
        ("*.db, *.bak", "a.bak"),
        (r"\[id\].txt", "[id].txt"),
        ("#notes", "#notes"),
        ("cafe\u0301/", "caf\u00e9/a"),
    ],
)
@pytest.mark.parametrize("own", [True, False])
def test_a_pattern_is_read_as_it_is_meant(root, pattern, path, own):
    file = state_dir() / "config.toml" if own else root / ".protoagent/config.toml"
    file.write_text(f"secrets = ['{pattern.replace('ROOT', str(root))}']")
    assert closed(root, path)
    assert not closed(root, "src/main.py")


def test_a_leading_slash_is_the_projects_root_and_not_the_disks(root):
    configure(root, f'secrets = ["/{root.parts[1]}/"]')
    assert not closed(root, "main.py")


@pytest.mark.parametrize("pattern", ["*.{db,bak", "a[0-9.txt", "../x", r"C:\x\y", r".*\.csv$"])
def test_a_pattern_that_cannot_be_read_is_named(root, pattern):
    configure(root, f"secrets = ['{pattern}']")
    with pytest.raises(ConfigError, match="cannot be read") as raised:
        load_config(root)
    assert pattern in str(raised.value)


@pytest.mark.parametrize(
    ("pattern", "is_closed"),
    [
        ("*.ledger", True),
        ("services/api/q3.ledger", True),
        ("/services/*/q3.*", True),
        ("**/api/*.ledger", True),
        ("services/**", True),
        ("services/", True),
        ("api", True),
        ("/q3.ledger", False),
        ("services/web/", False),
    ],
)
def test_in_a_subfolder_the_patterns_stay_relative_to_the_repository(root, pattern, is_closed):
    configure(root, f'secrets = ["{pattern}"]')
    assert closed(root, "services/api/q3.ledger") == is_closed
    assert closed(root / "services/api", "q3.ledger") == is_closed


def test_a_subfolder_gets_the_trusted_budget_and_is_told_of_the_checks(root):
    configure(root, 'checks = ["make"]\n[budget]\nsteps = 7', trusted=True)
    config = load_config(root / "services/api")
    assert (config.budget, config.checks) == ({"steps": 7}, ())
    assert "checks run only" in config.warnings[0]
