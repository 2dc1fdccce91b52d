"""Seeded draws of columns of text, and the slips that people make in copying them."""

import random
from collections.abc import Callable, Mapping, Sequence

import numpy as np

Columns = dict[str, np.ndarray]
"""Arrays of Python strings, in which "" is a gap, or of numbers."""

_ONSETS = "b br c ch cl d dr f fl g gr h j k l m n p pr qu r s sh st t th tr v w z".split()  # noqa: SIM905
_VOWELS = "a a e e i i o o u ai ea ou".split()  # noqa: SIM905
_KEYBOARD = "qwertyuiop asdfghjkl zxcvbnm"


class Chance:
    def __init__(self, seed: int) -> None:
        self.rng = np.random.default_rng(seed)
        self._dice = random.Random(seed)  # Much quicker than numpy for one draw at a time.

    def happens(self, rate: float, count: int) -> np.ndarray:
        return self.rng.random(count) < rate

    def pick(self, options: Sequence[str] | np.ndarray, count: int) -> np.ndarray:
        """Earlier options are more common, by Zipf's law with a softened head."""
        return np.asarray(options, dtype=object)[self.ranks(len(options), count)]

    def ranks(self, options: int, count: int) -> np.ndarray:
        weights = 1 / (np.arange(options) + 2 + options / 100)
        return self.rng.choice(options, size=count, p=weights / weights.sum())

    def words(self, count: int, endings: str) -> np.ndarray:
        """Distinct invented names. The rarer ones at the end have more syllables."""
        suffixes, choose = endings.split(), self._dice.choice
        found: dict[str, None] = {}
        while len(found) < count:
            syllables = 1 + (len(found) > 300 or self._dice.random() < 0.4) + (len(found) > 50_000)
            stem = "".join(choose(_ONSETS) + choose(_VOWELS) for _ in range(syllables))
            found[(stem + choose(suffixes)).capitalize()] = None
        return np.array(list(found), dtype=object)

    def digits(self, length: int, count: int) -> np.ndarray:
        return spell(self.rng.integers(10**length, size=count), f"0{length}")

    def relatives(self, rate: float, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Rows that take after another row, and those other rows. A few have many relatives."""
        related = self.happens(rate, count) & (np.arange(count) > 0)
        founders = np.flatnonzero(~related)[: max(1, int(count * rate))]
        return np.flatnonzero(related), founders[self.ranks(len(founders), int(related.sum()))]

    def sometimes(self, rate: float, change: Callable[[str], str], values: np.ndarray) -> np.ndarray:
        changed = values.copy()
        rows = np.flatnonzero(self.happens(rate, len(values)))
        changed[rows] = [change(value) if value else value for value in values[rows]]
        return changed

    def replaced(self, rate: float, values: np.ndarray, others: np.ndarray | str) -> np.ndarray:
        return np.where(self.happens(rate, len(values)), others, values)

    def gaps(self, rate: float, values: np.ndarray) -> np.ndarray:
        return self.replaced(rate, values, "")

    def typos(self, rate: float, values: np.ndarray) -> np.ndarray:
        return self.sometimes(rate, self._typo, values)

    def wrong_digits(self, rate: float, values: np.ndarray) -> np.ndarray:
        return self.sometimes(rate, self._wrong_digit, values)

    def shortened(self, rate: float, short_forms: Mapping[str, str], values: np.ndarray) -> np.ndarray:
        return self.sometimes(rate, lambda text: " ".join(short_forms.get(w, w) for w in text.split()), values)

    def _typo(self, text: str) -> str:
        at = self._dice.randrange(len(text))
        before, letter, after = text[:at], text[at], text[at + 1 :]
        key = _KEYBOARD.find(letter)
        neighbour = _KEYBOARD[key + 1 : key + 2].strip() or _KEYBOARD[key - 1] if letter.islower() else letter
        return before + self._dice.choice(
            [after, letter * 2 + after, neighbour + after, after[:1] + letter + after[1:]]
        )

    def _wrong_digit(self, text: str) -> str:
        at = self._dice.choice([place for place, character in enumerate(text) if character.isdigit()])
        return f"{text[:at]}{self._dice.randrange(10)}{text[at + 1 :]}"


def vocabulary_size(richness: float, count: int) -> int:
    """How many distinct words `count` records use. By Heaps' law it keeps growing, ever more slowly."""
    return int(richness * count**0.65) + 5


def spell(numbers: np.ndarray, style: str = "") -> np.ndarray:
    return np.array([format(number, style) for number in numbers.tolist()], dtype=object)


def spell_dates(days: np.ndarray, style: str) -> np.ndarray:
    distinct, codes = np.unique(days, return_inverse=True)
    return spell(distinct.astype("datetime64[D]"), style)[codes]


def joined(*parts: np.ndarray) -> np.ndarray:
    """Row by row, with a space between the parts that are not gaps."""
    return np.array([" ".join(filter(None, row)) for row in zip(*parts, strict=True)], dtype=object)
