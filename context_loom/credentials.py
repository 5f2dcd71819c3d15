"""Where people keep credentials: variables, files in the home folder, and ignored files."""

import os
import re
from pathlib import Path

from context_loom.ignore import is_ignored

HOME_CREDENTIALS = (
    *(".aws", ".azure", ".oci", ".config/gcloud", ".config/doctl", ".boto", ".s3cfg"),
    *(".docker", ".config/containers/auth.json", ".kube", ".config/helm/registry"),
    *(".ssh", ".gnupg", ".password-store", ".config/sops", ".config/op", ".vault-token"),
    *(".local/share/keyrings", "Library/Keychains", ".config/rclone", ".config/netlify"),
    *(".git-credentials", ".config/git/credentials", ".config/gh", ".config/glab-cli"),
    *(".config/hub", ".config/github-copilot", ".netrc", ".authinfo", ".pgpass", ".my.cnf"),
    *(".npmrc", ".yarnrc.yml", ".pypirc", ".config/pypoetry/auth.toml", ".gem/credentials"),
    *(".cargo/credentials", ".cargo/credentials.toml", ".m2/settings.xml"),
    *(".gradle/gradle.properties", ".composer/auth.json", ".config/composer/auth.json"),
    *(".terraformrc", ".terraform.d/credentials.tfrc.json", ".pulumi/credentials.json"),
    *(".cache/huggingface/token", ".cache/huggingface/stored_tokens", ".huggingface/token"),
    *(".kaggle", ".databrickscfg", ".fly/config.yml", ".codex/auth.json"),
    *(".claude/.credentials.json", ".gemini/oauth_creds.json", ".protoagent/keys.toml"),
    *(".bash_history", ".zsh_history", ".psql_history", ".mysql_history"),
)
"""Files and folders, relative to the home folder."""
INSTALLED = frozenset({".git", "node_modules", "site-packages"})
"""Not searched for secrets: libraries ship certificates and sample keys that they need."""
MAX_CREDENTIAL_BYTES = 200_000

_PATH_VARIABLES = ("GOOGLE_APPLICATION_CREDENTIALS", "AWS_SHARED_CREDENTIALS_FILE", "KUBECONFIG")
_SECRET_WORD = re.compile(
    r"(?:pass(?:word|wd|phrase)|secret|token|credential|apikey|privatekey|accesskey|secretkey)s?$"
    r"|(?:^|_)(?:pass|pwd|pw|pat|key|keys|auth|authorization|cookie|salt|dsn|creds)$"
)
_QUALIFIER = re.compile(
    r"(?:_(?:\d+|v\d|base|b64|base_?64|hex|json|value|prod|production|live|dev|test|staging|old|new"
    r"|ci|ro|rw|admin|read|write))+$|\d+$"
)
_SECRET_INSIDE = re.compile(r"(?:^|_)(?:password|passwd|secret|api_key|auth_token|access_token)_")
_ABOUT_A_SECRET = re.compile(
    r"_(?:file|path|dir|url|uri|name|id|arn|env|var|header|field|type|length|len|ttl|days|seconds"
    r"|timeout|prefix|store|backend|provider|command|cmd|enabled|required|policy|region|version)s?$"
)
_URL_PASSWORD = re.compile(r"://[^\s/:@]*:[^\s@]+@|(?i:[;?&](?:password|pwd|token|sig|\w*key)=)")
_SWITCH = re.compile(r"|\d{1,5}|true|false|yes|no|on|off|none|null", re.IGNORECASE)

_CREDENTIAL_NAME = re.compile(
    r"""(?:.*[._-])?(?:secrets?|credentials?|creds|passwords?|service[_-]?account(?:[_-]?key)?)
        (?:[._-].*)?
    | (?:.*[._-])?(?:settings|config|conf|application|parameters)[._-](?:local|private)(?:\..*)?
    | \.?local[._-](?:settings|config|properties)(?:\..*)?
    | appsettings\..+\.json | wp-config\.php | auth\.json | tokens?(?:\.json|\.txt)? | \.htpasswd
    | .+\.(?:tfvars|tfstate|pkrvars)(?:\..*)? | \.dev\.vars(?:\..*)? | (?:.*\.)?kubeconfig(?:\..*)?
    | \.?vault[._-]pass.* | key(?:store)?\.properties""",
    re.VERBOSE,
)
_NO_CREDENTIAL_NAME = re.compile(r"\.(?:log|out|md|html|map|pyc|class|o)$|example|sample|template")
BUILD_OUTPUT = frozenset({"build", "dist", "target", "out", "coverage", "vendor"})
_DATA_SUFFIXES = (".json", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf", ".txt", ".xml")
_CREDENTIAL_CONTENT = re.compile(
    rb'"type"\s*:\s*"(?:service_account|authorized_user)"|PRIVATE KEY-----(?:\s|\\n)+[\w+/]{20}'
    rb'|client-key-data:|"(?:client_secret|refresh_token)"\s*:\s*"[^"]{8}|(?m:^kind: *Secret\s*$)'
)


def home_credentials() -> list[Path]:
    """Every place of the user's credentials, whether it exists or not."""
    places = [Path.home() / name for name in HOME_CREDENTIALS]
    for variable, usual in (("XDG_CONFIG_HOME", ".config/"), ("HF_HOME", ".cache/huggingface/")):
        if moved := os.environ.get(variable):
            names = (name for name in HOME_CREDENTIALS if name.startswith(usual))
            places += (Path(moved, name.removeprefix(usual)) for name in names)
    for variable in _PATH_VARIABLES:
        places += map(Path, filter(None, os.environ.get(variable, "").split(os.pathsep)))
    return [place for place in places if place.is_absolute()]


def is_secret_name(name: str) -> bool:
    """Whether a variable or a setting is named like a secret, in any case convention."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", "_", name).lower().strip("_")
    if _SECRET_WORD.search(_QUALIFIER.sub("", words)):
        return True
    return bool(_SECRET_INSIDE.search(words)) and not _ABOUT_A_SECRET.search(words)


def is_secret_variable(name: str, value: str) -> bool:
    """Whether an environment variable is named like a secret, or holds a URL with a password."""
    # Git refuses to start when one of its numbered settings is missing.
    if name == "PWD" or name.startswith("GIT_CONFIG_KEY_") or _SWITCH.fullmatch(value.strip()):
        return False
    return is_secret_name(name) or bool(_URL_PASSWORD.search(value))


def may_be_credential(name: str) -> bool:
    """False only if `is_ignored_credential` holds for no file of this name, in lower case."""
    local = name.startswith(("local.", "private."))
    return local or _is_data(name) or bool(_CREDENTIAL_NAME.fullmatch(name))


def _is_data(name: str) -> bool:
    return name.endswith(_DATA_SUFFIXES) or "." not in name[1:]


def is_ignored_credential(root: Path, path: str) -> bool:
    """Whether git ignores this file, and its name or its content marks it as credentials."""
    *folders, name = path.lower().split("/")
    is_data = _is_data(name)
    named = _CREDENTIAL_NAME.fullmatch(name) or (
        name.startswith(("local.", "private.")) and folders[-1:] in (["settings"], ["config"])
    )
    if not (named or is_data) or _NO_CREDENTIAL_NAME.search(name) or INSTALLED & {*folders}:
        return False
    if named and (is_data or BUILD_OUTPUT.isdisjoint(folders)):
        return is_ignored(root, path) and not os.path.isdir(root / path)  # noqa: PTH112
    return is_data and is_ignored(root, path) and _holds_credentials(root / path)


def _holds_credentials(file: Path) -> bool:
    try:
        small = file.is_file() and file.stat().st_size <= MAX_CREDENTIAL_BYTES
        return small and bool(_CREDENTIAL_CONTENT.search(file.read_bytes()))
    except OSError:
        return False
