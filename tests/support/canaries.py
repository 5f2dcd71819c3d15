"""Made-up secrets. They are built at run time, so that no scanner takes them for real ones."""

import base64
import re
import string

PLACEHOLDER = re.compile(r"MASKED_SECRET_[0-9a-f]{8}")


def noise(rng, length=24):
    return "".join(rng.choices(string.ascii_letters + string.digits, k=length - 1)) + "7"


def token(rng):
    return rng.choice(["ghp_", "sk-ant-", "hf_", "npm_", "glpat-", "xoxb-", "AIza"]) + noise(
        rng, 36
    )


def private_key(rng):
    """Its lines, the first and the last being the armour."""
    body = re.findall(".{1,64}", base64.b64encode(rng.randbytes(489)).decode())
    begin, end = (f"-----{edge} RSA PRIVATE KEY-----" for edge in ("BEGIN", "END"))
    return [begin, *body, end]
