"""How many distinct credentials the source holds, by provider, so that its owner knows what to rotate."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable

from deid_engine.kinds import Kind
from scrubgate.orchestrator.items import Item
from scrubgate.orchestrator.store import Store
from scrubgate.v1.detector_pb2 import Found

# One rule finds many providers' keys. How the value starts tells them apart; the first match wins.
_PROVIDERS_BY_RULE = {
    "aws_key_id": {"aws": ""},
    "vendor_token": {
        "age": "AGE-",
        "anthropic": "sk-ant-",
        "atlassian": "ATATT",
        "brevo": "xkeysib-",
        "digitalocean": "do._v1_",
        "docker": "dckr_",
        "github": "gh._|github_",
        "gitlab": "gl[a-z]+-",
        "google": "AIza|ya29|GOCSPX",
        "grafana": "glsa_|glc_",
        "groq": "gsk_",
        "hashicorp_vault": "hv",
        "hugging_face": "hf_",
        "linear": "lin_",
        "new_relic": "NRAK",
        "notion": "ntn_",
        "npm": "npm_",
        "openai": "sk-",
        "perplexity": "pplx-",
        "postman": "PMAK",
        "pypi": "pypi-",
        "replicate": "r8_",
        "sendgrid": "SG",
        "shopify": "shp",
        "slack": "xox|xapp",
        "square": "sq0",
        "stripe": "[srp]k_|whsec_",
        "supabase": "sbp_",
        "xai": "xai-",
    },
    "vendor_hex_token": {
        "databricks": "dapi",
        "mailchimp": "[0-9a-f]{32}-us",
        "mailgun": "key-",
        "telegram": "[0-9]{8,10}:",
        "twilio": "AC|SK",
    },
    "webhook": {"discord": "[0-9]+/", "microsoft_teams": "[0-9a-f-]{36}@", "slack": "[TE]"},
}
# With no provider, its sort is said: the first whose words are in the name of a rule that found it.
_SORTS = {"private_key": "private_key|putty_key", "jwt": "jwt", "password": "password|passcode"}
_OTHER = "other"

Credential = tuple[bytes, str]  # Its digest and a label.


def credentials_in(store: Store, items: Iterable[Item]) -> set[Credential]:
    """After the survey and before the rewrite, so that what is held later still counts."""
    credentials = set()
    for item in items:
        for found in map(Found.FromString, store.read(item.stream("found"))):
            if Kind.SECRET not in (kinds := found.spans.kinds[:]):
                continue
            for kind, value, sources in zip(kinds, found.values, found.sources, strict=False):
                if kind == Kind.SECRET:
                    credentials.add((hashlib.sha256(value.encode()).digest(), _label(value, sources)))
    return credentials


def by_provider(credentials: Iterable[Credential]) -> Counter[str]:
    """One that several rules found goes by the clearest label."""
    return Counter(dict(sorted(credentials, key=lambda each: _vagueness(each[1]), reverse=True)).values())


def _label(value: str, sources: str) -> str:
    for rule, providers in _PROVIDERS_BY_RULE.items():
        if f":{rule}" in sources:
            for provider, start in providers.items():
                if re.match(start, value):
                    return provider
    return next((sort for sort, rules in _SORTS.items() if re.search(rules, sources)), _OTHER)


def _vagueness(label: str) -> tuple[bool, bool, str]:
    return label == _OTHER, label in _SORTS, label
