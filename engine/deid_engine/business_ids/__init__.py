"""Orders, invoices, tickets and the like: one token for each, however its id is written."""

from deid_engine.business_classes import CLASSES, FUNCTIONS, IdClass, Scope
from deid_engine.business_ids.cores import Reading
from deid_engine.business_ids.finder import BusinessIds, Format
from deid_engine.business_ids.learning import Learned
from deid_engine.business_ids.tokens import Token, tokens_in

__all__ = [
    "CLASSES",
    "FUNCTIONS",
    "BusinessIds",
    "Format",
    "IdClass",
    "Learned",
    "Reading",
    "Scope",
    "Token",
    "tokens_in",
]
