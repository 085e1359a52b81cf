"""The format that a file's name or declared media type claims for it."""

import re

from scrubgate.parser.walk import Source

_EXTENSIONS = {
    "csv": "csv tsv tab psv",
    "jsonl": "jsonl ndjson",
    "html": "html htm",
    "markdown": "md markdown mdx",
    "log": "log out err",
    "config": "cfg cnf conf config env hcl ini json json5 jsonc netrc npmrc properties tf tfvars toml "
    "yaml yml",
    "code": "bash bat c cc cjs cmd cpp cs css dart dockerfile ex go gradle groovy h hpp java js jsx kt "
    "lua makefile mjs php pl ps1 py r rb rs scala scss sh sql swift ts tsx vb vue zsh "
    "astro ejs erb hbs j2 jinja liquid njk svelte twig",
}
_BY_EXTENSION = {extension: name for name, listed in _EXTENSIONS.items() for extension in listed.split()}
_BY_MEDIA_TYPE = {
    "text/csv": "csv",
    "text/tab-separated-values": "csv",
    "application/jsonl": "jsonl",
    "application/x-ndjson": "jsonl",
    "text/html": "html",
    "text/markdown": "markdown",
}
_ROTATION = re.compile(r"[.-][\d-]{1,20}$")


def extension_of(source: Source) -> str:
    return _ROTATION.sub("", source.name.lower().rpartition("/")[2]).rpartition(".")[2]


def claimed_format(source: Source) -> str:
    media_type = source.media_type.partition(";")[0].strip().lower()
    return _BY_EXTENSION.get(extension_of(source)) or _BY_MEDIA_TYPE.get(media_type, "")


def is_a_template(source: Source, head: str) -> bool:
    return claimed_format(source) == "code" and any(mark in head for mark in ("{{", "{%", "<%"))
