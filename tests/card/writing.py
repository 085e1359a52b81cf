"""Invented texts that share no run of words."""

import random

WORDS = {
    "en": "the and was with for not but pallet yard driver order late early counted loaded signed paper "
    "window morning after before small large green road store boxes moved kept open closed",
    "de": "und nicht aber auch wurde werden sind haben noch schon heute morgen immer wieder wir sie mit für "
    "nach vor über unter kleine große neue gute sehr bitte können müssen",
}


def sentence(seed, language="en", words=60):
    return " ".join(random.Random(f"{language}{seed}").choices(WORDS[language].split(), k=words))


def edited(text):
    return f"{text} again"
