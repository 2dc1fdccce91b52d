"""People on a list of members, and as they signed up for something years later."""

import numpy as np

from matching.examples.chance import Chance, Columns, spell_dates, vocabulary_size
from matching.examples.example import Example, make_example
from matching.examples.places import current_addresses, invent_addresses

_MAIL_HOSTS = ("@post.example", "@inbox.example", "@mail.test", "@letters.test")


def people(size: int, *, seed: int = 0) -> Example:
    """Two tables of `size` people. Households share a surname and an address, and twins a birthday too."""
    return make_example(size, seed, invent=_invent, write_left=_members, write_right=_sign_ups)


def _invent(chance: Chance, count: int) -> Columns:
    given_names = chance.words(vocabulary_size(2, count), "na ra lia n s el ric mé ne tte ko")
    surnames = chance.words(vocabulary_size(8, count), "son sen ner man ski ez ley ov ini rd ström tt")
    persons = {
        "first_name": chance.pick(given_names, count),
        "last_name": chance.pick(surnames, count),
        "married_name": chance.pick(surnames, count),
        "born": chance.rng.integers(-12_000, 13_000, count),
        **invent_addresses(chance, count),
    }
    household = ("last_name", "street", "city", "postcode", "new_street", "new_city", "new_postcode")
    for rate, shared in ((0.25, household), (0.01, (*household, "born"))):
        rows = np.flatnonzero(chance.happens(rate, count))
        heads = chance.rng.integers(count, size=len(rows))
        for column in shared:
            persons[column][rows] = persons[column][heads]
    mailbox = persons["first_name"] + "." + persons["last_name"] + chance.gaps(0.4, chance.digits(2, count))
    persons["email"] = chance.sometimes(1, _without_accents, mailbox + chance.pick(_MAIL_HOSTS, count))
    persons["email"] = chance.sometimes(1, str.lower, persons["email"])
    return persons


def _without_accents(text: str) -> str:
    return text.replace("é", "e").replace("ö", "o")


def _members(chance: Chance, persons: Columns) -> Columns:
    return {
        "first_name": chance.typos(0.03, persons["first_name"]),
        "last_name": chance.typos(0.03, persons["last_name"]),
        "birth_date": chance.gaps(0.05, spell_dates(persons["born"], "%Y-%m-%d")),
        "street": chance.gaps(0.05, persons["street"]),
        "city": persons["city"],
        "postcode": chance.gaps(0.05, persons["postcode"]),
        "email": chance.gaps(0.4, persons["email"]),
    }


def _sign_ups(chance: Chance, persons: Columns) -> Columns:
    first = chance.sometimes(0.1, lambda name: name[:3] + "y", persons["first_name"])  # A nickname.
    first = chance.sometimes(0.05, lambda name: name[0] + ".", chance.typos(0.1, first))
    last = chance.typos(0.12, chance.replaced(0.06, persons["last_name"], persons["married_name"]))
    first, last = (chance.sometimes(0.5, _without_accents, names) for names in (first, last))
    swapped = chance.happens(0.03, len(first))
    born = chance.replaced(0.03, chance.wrong_digits(0.06, spell_dates(persons["born"], "%Y-%m-%d")), "1900-01-01")
    return {
        "first_name": np.where(swapped, last, first),
        "last_name": np.where(swapped, first, last),
        "birth_date": chance.gaps(0.15, born),
        **current_addresses(chance, persons, moved_share=0.2),
        "email": chance.gaps(0.35, chance.replaced(0.05, chance.typos(0.08, persons["email"]), "none@mail.test")),
    }
