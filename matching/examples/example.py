"""Two tables that describe some of the same entities, and the truth about which."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from matching.examples.chance import Chance, Columns
from matching.problems import InputError

PARTNER_SHARE = 0.7


@dataclass(frozen=True)
class Example:
    left: pd.DataFrame
    """An `id`, then columns of text."""
    right: pd.DataFrame
    """The same columns in the same order, some under other names."""
    matches: pd.DataFrame
    """Every true pair, as `left_id` and `right_id`. No record has two partners."""

    def one_table(self) -> pd.DataFrame:
        """Both tables under the left one's column names, with an `entity` that is equal for duplicates."""
        table = pd.concat([self.left, self.right.set_axis(self.left.columns, axis="columns")], ignore_index=True)
        partner = table["id"].map(self.matches.set_index("right_id")["left_id"])
        entities, _ = pd.factorize(partner.fillna(table["id"]))
        return table.assign(entity=pd.Series(entities).astype("str").radd("E"))


def make_example(
    size: int,
    seed: int,
    *,
    invent: Callable[[Chance, int], Columns],
    write_left: Callable[[Chance, Columns], Columns],
    write_right: Callable[[Chance, Columns], Columns],
) -> Example:
    """Invents entities, and has each of two sources write down `size` of them in its own way and order."""
    if size < 1:
        raise InputError(f"An example needs a size of at least 1, not {size}.")
    chance, shared = Chance(seed), round(size * PARTNER_SHARE)
    entities = invent(chance, 2 * size - shared)
    order = chance.rng.permutation(2 * size - shared)

    tables, partners = [], []
    for prefix, chosen, write in (("L", order[:size], write_left), ("R", order[::-1][:size], write_right)):
        chosen = chance.rng.permutation(chosen)
        ids = np.array([f"{prefix}{number:0{len(str(size))}}" for number in range(1, size + 1)], dtype=object)
        records = write(chance, {name: values[chosen] for name, values in entities.items()})
        tables.append(pd.DataFrame({"id": ids, **records}, dtype="str").replace("", None))
        partners.append(pd.Series(ids, index=chosen, name="left_id" if prefix == "L" else "right_id", dtype="str"))
    return Example(tables[0], tables[1], pd.concat(partners, axis="columns", join="inner").reset_index(drop=True))
