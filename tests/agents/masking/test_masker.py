import base64
import random
from urllib.parse import quote

import pytest
from support.canaries import private_key, token

from agents.masking import Masker
from context_loom import SecretsRule

RANDOM = random.Random(1)
TOKEN = token(RANDOM)


@pytest.mark.parametrize(
    ("line", "secret"),
    [
        ('const t = "{}";', TOKEN),
        ("key={}", "sk-ant-" + "api03-Ab1" * 4),
        ("\x1b[31m{}\x1b[0m", "AKIA" + "Q7" * 8),
        ("url: postgres://app:{}@db:5432/app", "sunshine"),
        ("redis://:{}@cache", "p@ss:w0rd-9"),
        ("      POSTGRES_PASSWORD: {}", "Tr0ub4dor-3"),
        ('{{"clientSecret": "{}"}}', "a8Zk2~Qm.91xLp"),
        ('api_key: str = "{}"', "9f86d081884c7d659a2f"),
        ("Server=db;User=sa;Password={};", "Winter2031!"),
        ("<password>{}</password>", "Winter2031!"),
        ("define('DB_PASSWORD', '{}');", "Winter2031!"),
        ("mysql --password {} app", "Winter2031!"),
        ("Authorization: Bearer {}", "0a1B2c3D4e5F6g7H8i9J"),
        ("GET /v1?access_token={}&page=2", "0a1B2c3D4e5F6g7H8i9J"),
        ('DB_PASSWORD = "{}"', "sunshine"),
        ("connect(user='app', password='{}')", "BlueWhale"),
        ('{{"dbPassword": "{}"}}', "blue-whale"),
        ("auth: {{ user: 'a', pass: '{}' }}", "sunshine"),
        ('PASSPHRASE = "{}"', "correct horse battery"),
        ("session({{ secret: '{}' }})", "sunshine"),
        ('os.getenv("SMTP_PASSWORD", "{}")', "sunshine"),
        ("db:\r\n  password: {}\r\n", "sunshine"),
        ("12: - POSTGRES_PASSWORD={}", "sunshine"),
        ("spring.datasource.password={}", "84629173"),
        ("Server=db;Password={};", "sunshine"),
        ("<password>{}</password>", "Sunshine"),
    ],
)
def test_a_secret_is_known_by_its_shape_and_the_rest_of_its_line_stays(line, secret):
    masker, text = Masker(), line.format(secret)
    masked = masker.mask(text)
    assert masked == line.format(masked[line.format("\0").index("\0") :][:22])
    assert secret not in masked
    assert masker.mask(masked) == masked
    assert masker.restore(masked) == text


@pytest.mark.parametrize(
    "text",
    [
        'password = request.POST["password1"]',
        "password=new_password1,",
        "token: Base64Token",
        "SECRET_KEY = os.environ['SECRET_KEY']",
        "postgres://app:${DB_PASSWORD}@db postgres://postgres:postgres@db",
        'password = "changeme"',
        '{"password": "Passwort", "reset_password": "Go on"} password: "required"',
        'RESET_PASSWORD = "reset"\nRENDER_PASS = "shadow"\nexistingSecret: billing',
        "password: string\ndef f(given):\n    password = given\n    connect(password=chosen)",
        r'_TOKEN = r"[\w\u0300-\u036f]+"',
        "task-runner-for-the-year-2024 commit 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b",
        'if line == "-----BEGIN PRIVATE KEY-----":\n    return parse_private_key(lines)',
    ],
)
def test_ordinary_code_is_left_alone(text):
    assert Masker().mask(text) == text


def test_a_plain_word_password_is_masked_where_its_file_quotes_it_and_not_in_prose():
    text = 'PASSWORD = "garden"  # for the garden\nassert log_in("ann", "garden")\n'
    masked = (masker := Masker()).mask(text)
    assert masked.count("garden") == 1
    assert masker.restore(masked) == text


def test_placeholders_are_stable_with_one_salt_and_differ_with_another():
    assert Masker(salt=b"a").mask(TOKEN) == Masker(salt=b"a").mask(TOKEN)
    assert Masker(salt=b"a").mask(TOKEN) != Masker(salt=b"b").mask(TOKEN)


def test_a_variables_value_is_masked_in_the_forms_that_programs_print(monkeypatch):
    value = 'gull/"heron wren'
    monkeypatch.setenv("SMTP_PASSWORD", value)
    forms = [value, quote(value, safe=""), repr(value), base64.b64encode(value.encode()).decode()]
    assert all("MASKED" in Masker().mask(f"got {form}") for form in forms)


def test_a_password_that_is_a_plain_word_is_masked_only_as_a_password(monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "garden")
    assert "garden" not in Masker().mask("DB_PASSWORD=garden")
    assert Masker().mask("import garden") == "import garden"


def test_a_plain_word_that_was_restored_elsewhere_is_masked_there_too():
    masker = Masker()
    placeholder = masker.mask("amqp://app:garden@queue")[11:-6]
    assert "garden" not in masker.mask(masker.restore(f"# x{placeholder}x"))


def test_any_cut_of_a_known_secret_leaves_under_twelve_characters():
    for seed in range(100):
        secret = token(rng := random.Random(seed))
        start = rng.randrange(len(secret) - 12)
        piece = secret[start : rng.randrange(start + 12, len(secret) + 1)]
        assert piece not in Masker([secret]).mask(f"a.js:1: {piece}\n"), seed


@pytest.mark.parametrize("joint", ["\n", "\r\n", "\\n", '\\n"\n    "', "\n12: "])
def test_every_line_of_a_private_key_is_masked_however_it_is_laid_out(joint):
    lines = private_key(random.Random(2))
    masker, text = Masker(), joint.join(lines)
    assert not any(line in masker.mask(text) for line in lines[1:-1])
    assert masker.restore(masker.mask(text)) == text


def test_a_files_switches_are_not_secret_but_its_keys_are(tmp_path):
    (tmp_path / ".env").write_text("REGION=us-east-1\nexport PAY_KEY='gull heron' # live\n")
    masker = Masker()
    masker.watch(tmp_path, SecretsRule())
    masker.learn([])
    assert masker.mask("us-east-1, gull heron").startswith("us-east-1, MASKED_SECRET_")


@pytest.mark.parametrize("value", ["my-secret-password-123", "/k9Xq/2bLw7+Zr4T", "a%s9${Qx7!kk2"])
def test_a_variables_value_is_masked_whatever_it_resembles(monkeypatch, value):
    monkeypatch.setenv("PAY_SECRET", value)
    assert value not in Masker().mask(f"got {value}")


def test_in_an_ignored_file_any_value_under_a_secrets_name_is_masked(tmp_path):
    (tmp_path / ".gitignore").write_text("overrides.py")
    (tmp_path / "overrides.py").write_text(text := 'PASSWORD = "gull heron"\ntoken = next_token\n')
    masker = Masker()
    masker.watch(tmp_path, SecretsRule())
    masker.learn(["overrides.py"])
    assert "heron" not in masker.mask(text)
    assert "next_token" in masker.mask(text)


def test_each_of_many_values_that_look_alike_is_masked():
    values = [f"heron-{number:04}-gull" for number in range(300)]
    assert "heron" not in Masker(values).mask(" ".join(values))
