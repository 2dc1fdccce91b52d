"""Addresses, which companies and people both have."""

from matching.examples.chance import Chance, Columns, joined, spell, vocabulary_size

SHORT_STREETS = {"Street": "St", "Road": "Rd", "Avenue": "Ave", "Lane": "Ln", "Drive": "Dr", "Square": "Sq"}


def invent_addresses(chance: Chance, count: int) -> Columns:
    """A `street`, a `city` and one of that city's postcodes for each, and a second set as `new_street` and so on."""
    cities = chance.words(vocabulary_size(0.5, count), "ford ton bury field mouth wick haven dale stead by")
    streets = chance.words(vocabulary_size(3, count), "ley wood mill gate brook well croft moor n r")
    districts = chance.rng.integers(1_000, 99_000, len(cities))
    home = chance.ranks(len(cities), count)
    elsewhere = chance.replaced(0.4, home, chance.ranks(len(cities), count))  # Most moves are within a city.

    addresses: Columns = {}
    for prefix, city in (("", home), ("new_", elsewhere)):
        street = chance.ranks(len(streets), count)
        number = spell(chance.ranks(300, count) + 1)
        addresses[f"{prefix}street"] = joined(number, streets[street], chance.pick(list(SHORT_STREETS), count))
        addresses[f"{prefix}city"] = cities[city]
        addresses[f"{prefix}postcode"] = spell(districts[city] + street % 12, "05")
    return addresses


def current_addresses(chance: Chance, entities: Columns, moved_share: float) -> Columns:
    """As a later, less careful source has them: some have moved, and the rest is abbreviated, mistyped or missing."""
    moved = chance.happens(moved_share, len(entities["city"]))
    now = {part: entities[part].copy() for part in ("street", "city", "postcode")}
    for part, values in now.items():
        values[moved] = entities[f"new_{part}"][moved]
    return {
        "street": chance.gaps(0.15, chance.typos(0.15, chance.shortened(0.6, SHORT_STREETS, now["street"]))),
        "city": chance.gaps(0.05, chance.typos(0.08, now["city"])),
        "postcode": chance.gaps(0.25, chance.wrong_digits(0.05, now["postcode"])),
    }
