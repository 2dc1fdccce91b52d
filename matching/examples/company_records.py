"""Companies in an official register, and as the accounts that a sales team typed in."""

import numpy as np

from matching.examples.chance import Chance, Columns, joined, spell, spell_dates, vocabulary_size
from matching.examples.example import Example, make_example
from matching.examples.places import current_addresses, invent_addresses

_TRADES = {
    "Services": "Svcs",
    "Engineering": "Eng",
    "Construction": "Constr",
    "Logistics": "Logistics",
    "Technologies": "Tech",
    "Foods": "Food",
    "Consulting": "Consultants",
    "Manufacturing": "Mfg",
    "Properties": "Props",
    "Motors": "Motor",
    "Pharmaceuticals": "Pharma",
    "Insurance": "Ins",
    "Laboratories": "Labs",
    "Bakery": "Bakeries",
    "Communications": "Comms",
    "Textiles": "Textile",
    "Électronique": "Electronique",
    "Distribution": "Dist",
}
_QUALIFIERS = {"International": "Intl", "Brothers": "Bros", "& Sons": "and Sons", "Northern": "N.", "National": "Natl"}
_FORMS = {
    "Limited": "Ltd",
    "Incorporated": "Inc.",
    "LLC": "L.L.C.",
    "Corporation": "Corp",
    "Company": "Co.",
    "GmbH": "",
}


def companies(size: int, *, seed: int = 0) -> Example:
    """Two tables of `size` companies. Chains share a name, and the firms of a group share an address."""
    return make_example(size, seed, invent=_invent, write_left=_register, write_right=_accounts)


def _invent(chance: Chance, count: int) -> Columns:
    names = chance.words(vocabulary_size(12, count), "x n ra lis tec mar son via ron co ner dex")
    firms = {
        "brand": joined(chance.pick(names, count), chance.gaps(0.7, chance.pick(names, count))),
        "qualifier": chance.gaps(0.75, chance.pick(list(_QUALIFIERS), count)),
        "trade": chance.pick(list(_TRADES), count),
        "form": chance.pick(list(_FORMS), count),
        "phone": "0" + chance.digits(3, count) + " " + chance.digits(3, count) + " " + chance.digits(4, count),
        "founded": 20_000 - chance.rng.gamma(2, 4_500, count).astype(int),
        "revenue": np.exp(chance.rng.normal(14, 1.4, count)).round(-3) + 1_000,
        **invent_addresses(chance, count),
    }
    for rate, shared in (
        (0.08, ("brand", "qualifier", "trade", "form")),  # Branches of a chain.
        (0.08, ("brand", "street", "city", "postcode", "phone")),  # Sister firms.
        (0.05, ("street", "city", "postcode")),  # Tenants of one building.
    ):
        rows, founders = chance.relatives(rate, count)
        for column in shared:
            firms[column][rows] = firms[column][founders]
    return firms


def _register(chance: Chance, firms: Columns) -> Columns:
    return {
        "name": chance.typos(0.02, joined(firms["brand"], firms["qualifier"], firms["trade"], firms["form"])),
        "street": chance.gaps(0.03, firms["street"]),
        "city": firms["city"],
        "postcode": chance.gaps(0.03, firms["postcode"]),
        "phone": chance.gaps(0.35, firms["phone"]),
        "founded": chance.gaps(0.1, spell_dates(firms["founded"], "%Y-%m-%d")),
        "revenue": chance.gaps(0.25, spell(firms["revenue"], ".0f")),
    }


def _accounts(chance: Chance, firms: Columns) -> Columns:
    count = len(firms["brand"])
    name = joined(
        chance.typos(0.2, firms["brand"]),
        chance.gaps(0.3, chance.sometimes(0.5, _QUALIFIERS.__getitem__, firms["qualifier"])),
        chance.gaps(0.2, chance.shortened(0.4, _TRADES, firms["trade"])),
        chance.gaps(0.4, chance.shortened(0.8, _FORMS, firms["form"])),
    )
    address = current_addresses(chance, firms, moved_share=0.15)
    phone = chance.sometimes(0.5, lambda number: number.replace(" ", "-"), chance.wrong_digits(0.08, firms["phone"]))
    founded = firms["founded"] + chance.happens(0.3, count) * chance.rng.integers(-400, 400, count)
    revenue = (firms["revenue"] * np.exp(chance.rng.normal(0, 0.25, count))).round(-2)  # Another year's figure.
    return {
        "company_name": chance.sometimes(0.2, str.upper, name),
        "address": address["street"],
        "city": address["city"],
        "postcode": address["postcode"],
        "phone": chance.gaps(0.35, chance.replaced(0.04, phone, "0000 000 0000")),
        "founded": chance.gaps(0.45, spell_dates(founded, "%d.%m.%Y")),
        "turnover": chance.gaps(0.35, "$" + spell(revenue, ",.2f")),
    }
