"""What the models are shown, and which of their hits are believed."""

from deid_engine.guesses.hits import believed
from deid_engine.guesses.prompts import is_worth_reading, prompt_for

__all__ = ["believed", "is_worth_reading", "prompt_for"]
