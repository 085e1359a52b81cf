from deid_engine.guesses.languages import language_of

__all__ = ["language_of"]
