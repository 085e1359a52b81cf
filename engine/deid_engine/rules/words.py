"""Ordinary words that stand where a rule expects a value."""

from deid_engine import data

_LISTS = data.load("patterns")["words"]

COMMON = frozenset(_LISTS["common"].split())
NOT_A_VALUE = COMMON | frozenset(_LISTS["not_a_value"].split())
SHARED_LOGINS = frozenset(_LISTS["shared_logins"].split())
NOT_A_NAME = COMMON | frozenset(_LISTS["not_a_name"].split())
NOT_A_HANDLE = frozenset(_LISTS["not_a_handle"].split())
NOT_A_STREET = frozenset(_LISTS["not_a_street"].split())
NOT_A_COMPANY = frozenset(_LISTS["not_a_company"].split())
FILE_EXTENSIONS = frozenset(_LISTS["file_extensions"].split())
