"""Products in a maker's catalogue, and as a marketplace's sellers list them."""

import numpy as np

from matching.examples.chance import Chance, Columns, joined, spell, vocabulary_size
from matching.examples.example import Example, make_example

# What sellers call it, its usual price, the unit of its size, and its sizes.
_KINDS = {
    "Monitor": ("Display", 240, "inch", (22, 24, 27, 32)),
    "Solid State Drive": ("SSD", 110, "GB", (256, 512, 1000, 2000)),
    "Cordless Drill": ("Drill Driver", 90, "V", (12, 14, 18, 20)),
    "Microwave Oven": ("Microwave", 130, "W", (700, 800, 900, 1100)),
    "Power Bank": ("Portable Charger", 35, "mAh", (5000, 10000, 15000, 20000)),
    "Backpack": ("Rucksack", 55, "L", (18, 25, 32, 40)),
    "Television": ("TV", 520, "inch", (43, 50, 55, 65)),
    "Bluetooth Speaker": ("Wireless Speaker", 70, "W", (10, 20, 30, 60)),
    "Frying Pan": ("Skillet", 30, "cm", (20, 24, 28, 32)),
    "Camera Lens": ("Lens", 410, "mm", (24, 35, 50, 85)),
}
_COLOURS = {"Black": "Blk", "White": "Wht", "Silver": "Slv", "Grey": "Gray", "Blue": "Navy", "Red": "Red"}
_EDITIONS = ("Pro", "Plus", "Max", "Lite", "II", "Ultra", "Mini")
_SALES_TALK = ("NEW", "- Free Shipping", "(Retail Box)", "with 2 Year Warranty", "Genuine", "Best Seller")


def products(size: int, *, seed: int = 0) -> Example:
    """Two tables of `size` products. Siblings differ only in size or colour, and so in the end of their code."""
    return make_example(size, seed, invent=_invent, write_left=_catalogue, write_right=_listings)


def _invent(chance: Chance, count: int) -> Columns:
    # A family's members take successive variants, so that no two are the same product.
    family = np.sort(chance.rng.integers(max(1, count // 2), size=count))
    variant = np.arange(count) - np.searchsorted(family, family) + chance.rng.integers(24, size=count)[family]
    size_step, colour = variant // 2 % 4, (variant % 2 + variant // 8 * 2) % len(_COLOURS)

    brands = chance.words(vocabulary_size(0.5, count), "x nix tek ron va sonic lo")
    lines = chance.words(vocabulary_size(4, count), "ra no via x s ris on")
    kind = chance.ranks(len(_KINDS), count)[family]
    other_names, prices, units, sizes = (np.array(part, dtype=object) for part in zip(*_KINDS.values(), strict=True))
    letters = [chance.pick(list("XSMTVKDRGHPLWZ"), count) for _ in range(2)]
    series = (letters[0] + letters[1] + "-" + chance.digits(3, count))[family]
    colours = np.array(list(_COLOURS), dtype=object)[colour]
    price = prices[kind].astype(float) * np.exp(chance.rng.normal(0, 0.4, count))[family] * (0.8 + 0.2 * size_step)
    return {
        "brand": chance.pick(brands, count)[family],
        "line": joined(chance.pick(lines, count), chance.gaps(0.6, chance.pick(_EDITIONS, count)))[family],
        "kind": np.array(list(_KINDS), dtype=object)[kind],
        "other_name": other_names[kind],
        "size": spell(sizes[kind, size_step]) + " " + units[kind],
        "colour": colours,
        "model": series + spell(2 * size_step + 1) + np.array(list("KWSGBR"), dtype=object)[colour],
        "price": price,
    }


def _catalogue(chance: Chance, items: Columns) -> Columns:
    return {
        "title": joined(items["brand"], items["line"], items["size"], items["kind"], items["colour"]),
        "brand": items["brand"],
        "model": chance.gaps(0.1, items["model"]),
        "price": chance.gaps(0.1, spell(items["price"].round() + 0.99, ".2f")),
    }


def _listings(chance: Chance, items: Columns) -> Columns:
    count = len(items["brand"])
    model = chance.sometimes(0.5, lambda code: code.replace("-", ""), chance.wrong_digits(0.03, items["model"]))
    title = joined(
        chance.gaps(0.15, items["brand"]),
        chance.gaps(0.55, model),
        chance.gaps(0.1, chance.typos(0.1, items["line"])),
        chance.replaced(0.5, items["kind"], items["other_name"]),
        chance.gaps(0.15, chance.shortened(0.3, _COLOURS, items["colour"])),
        chance.gaps(
            0.1, chance.sometimes(0.6, lambda size: size.replace(" inch", '"').replace(" ", ""), items["size"])
        ),
        chance.gaps(0.6, chance.pick(_SALES_TALK, count)),
    )
    return {
        "title": chance.sometimes(0.25, str.lower, title),
        "manufacturer": chance.gaps(0.3, chance.sometimes(0.3, str.upper, items["brand"])),
        "model": chance.gaps(0.6, model),
        "price": chance.gaps(0.15, spell(items["price"] * np.exp(chance.rng.normal(-0.05, 0.12, count)), ".2f")),
    }
