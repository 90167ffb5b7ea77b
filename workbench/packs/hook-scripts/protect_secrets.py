#!/usr/bin/env python3
"""PreToolUse: protect credential files and files of your own, and keep keys from being written.

A reason names the pattern or the kind of key, and never repeats any text of the call.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from hookkit import Ask, Json, settings, strictest
from protectedfiles import READING_TOOLS, protected_by, uses
from shelltools import guard_shells

CREDENTIALS = [
    *(".ssh/", ".aws/", ".azure/", ".gnupg/", ".config/gcloud/", ".config/gh/hosts.yml"),
    *(".kube/config", ".docker/config.json", ".cargo/credentials*", ".gem/credentials"),
    *(".netrc", "~/.npmrc", ".pypirc", ".pgpass", ".git-credentials", ".vault-token"),
    *("id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "*.pem", "*.key", "*.p12", "*.pfx", "*.jks"),
    *(".credentials.json", ".codex/auth.json", ".env", ".env.*", ".env-*"),
]
NOT_SECRET = [
    *("*.pub", "known_hosts", "*.example", "*.sample", "*.template", "*.tmpl", "*.tpl"),
    *("/etc/ssl/cert.pem", "/etc/ssl/certs/", "/etc/pki/tls/certs/", "cacert.pem", "ca-bundle.pem"),
    *("*.dist", "*.schema", "*.defaults", ".env.example.*", ".env.schema.*", ".env.d.ts"),
]
"""Exceptions to CREDENTIALS."""

KEYS = {
    "a private key": r"-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----",
    "an AWS access key": r"\b(AKIA|ASIA)[A-Z0-9]{16}\b",
    "an AWS secret key": r"(?i)aws_secret_access_key\W{1,6}[A-Z0-9/+]{40}",
    "a GitHub token": r"\b(gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{40,})",
    "a GitLab token": r"\bglpat-[\w-]{20,}",
    "a Slack token": r"\bxox[abeprs]-\d[A-Za-z0-9-]{9,}",
    "a Stripe key": r"\b[rs]k_live_[A-Za-z0-9]{16,}",
    "a Google API key": r"\bAIza[\w-]{35}",
    "an Anthropic key": r"\bsk-ant-[\w-]{32,}",
    "an OpenAI key": r"\bsk-((proj|svcacct|admin)-[\w-]{32,}|[A-Za-z0-9]{32,})",
    "an npm token": r"\bnpm_[A-Za-z0-9]{36}",
    "a PyPI token": r"\bpypi-AgE[\w-]{50,}",
    "a Hugging Face token": r"\bhf_[A-Za-z0-9]{34,}",
}


def new_texts(value: Any) -> Iterator[str]:
    """Every text in a tool's input, but for what an edit takes out."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from new_texts(item)
    elif isinstance(value, dict):
        yield from new_texts([item for key, item in value.items() if not key.startswith("old")])


def key_objections(event: Json, chosen: Json) -> Iterator[str | Ask]:
    if event["tool_name"] in READING_TOOLS:
        return
    formats = list(KEYS.items()) if chosen["keys"] else []
    formats += [("a secret", pattern) for pattern in chosen["patterns"]]
    text = "\n".join(new_texts(event["tool_input"]))
    for kind, pattern in formats:
        if re.search(pattern, text, re.MULTILINE):
            reason = f"This call holds what looks like {kind}. Read it from the environment."
            yield Ask(reason) if chosen["decision"] == "ask" else reason


def file_objections(event: Json, chosen: Json) -> Iterator[str | Ask]:
    rules = [*chosen["rules"], {"files": chosen["files"]}]
    if chosen["credentials"]:
        rules.append({"files": CREDENTIALS, "allow": NOT_SECRET})
    for use in uses(event, chosen["scripts"]):
        for rule in rules:
            if use.only_read and rule.get("allow_read"):
                continue
            pattern = protected_by(use, rule["files"], chosen["allow"] + rule.get("allow", []))
            if not pattern:
                continue
            act = "Changing" if rule.get("allow_read") else "Reading or changing"
            reason = rule.get("reason") or chosen["reason"] or ""
            if rule.get("decision", chosen["decision"]) == "ask":
                yield Ask(f"{act} `{pattern}` needs approval. {reason}".strip())
            else:
                yield f"{act} `{pattern}` is not allowed. {reason}".strip()


def objection(event: Json) -> str | Ask | None:
    chosen = settings("protect-secrets")
    return strictest([*key_objections(event, chosen), *file_objections(event, chosen)])


if __name__ == "__main__":
    guard_shells("protect-secrets", objection)
