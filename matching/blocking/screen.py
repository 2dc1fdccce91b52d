"""The cheap first pass: a Fellegi-Sunter score from one 64-bit sketch of each value.

A sketch holds 40 bits of the value's letter pairs, 19 bits of its hash, a bit that says it is filled, and its
rarity in 4 bits. Scoring a pair reads no text, so a key's pairs are screened before they are ever stored.
"""

import numpy as np

from matching.blocking.keys import Blocks
from matching.blocking.plan import Screen
from matching.compute.kernels import count_bits, kernel
from matching.compute.threads import chunks, in_threads
from matching.features.rarity import Rarity
from matching.labels.truth import Relation, exclusive_sides
from matching.records.pairs import Pairs
from matching.records.prepared import Records

_LEVELS, _EQUAL, _UNEQUAL_LEVELS = 32, 16, 8
_FEWEST_MATCHES = 500  # fewer cannot show where the weakest matches lie
_HOPELESS = 4.0  # a pair is dropped at odds of about e^-4, given the size of the tables
_LEAST_GAP = 8.0
_ROWS_AT_A_TIME = 100_000


def sketch(records: Records, rarity: Rarity) -> np.ndarray:
    """Shaped [records, fields], so that one record's sketches lie together in memory."""
    sketches = np.empty((len(records), len(records.columns)), np.uint64)

    def fill(rows: slice) -> None:
        for field, column in enumerate(records.columns):
            holders = np.maximum(rarity.holders(field, "value", column.hashes[rows]), 1)
            surprise = np.clip(np.log(np.float32(rarity.record_count + 1) / holders) + 0.5, 0, 15).astype(np.uint8)
            offsets = column.text.offsets[rows.start : rows.stop + 1]
            _sketch(offsets, column.text.data, column.hashes[rows], surprise, sketches[rows], field)

    list(in_threads(fill, chunks(len(records), _ROWS_AT_A_TIME)))
    return sketches


def learn_screen(sketches: np.ndarray, matches: Pairs, strangers: Pairs) -> Screen | None:
    """Weights from how often each level of agreement occurs among matches and among random pairs."""
    if len(matches) < _FEWEST_MATCHES:
        return None

    def shares(pairs: Pairs) -> np.ndarray:
        counts = _count_levels(sketches, pairs.left, pairs.right) + 0.5
        return counts / counts[:, 1:].sum(axis=1, keepdims=True)

    among_matches = shares(matches)
    weights = np.log(among_matches / shares(strangers))
    weights[:, _EQUAL:] = np.log(among_matches[:, _EQUAL:].sum(axis=1, keepdims=True)) + np.arange(_LEVELS - _EQUAL)
    weights[:, 0] = 0
    weights = np.round(weights * 16) / 16  # sums of sixteenths are exact, whatever their order
    scores = _scores(sketches, weights.astype(np.float32), matches.left, matches.right)
    lowest, highest = np.quantile(scores, [0.0005, 0.02])
    return Screen(weights=weights.tolist(), floors=(lowest - 1, highest), gaps=(None, None))


def with_gaps(screen: Screen, sketches: np.ndarray, candidates: Pairs, matches: Pairs, relation: Relation) -> Screen:
    """Where a record has one partner at most, learn how far that partner ever trails the record's best."""
    true = matches.holds(candidates)
    trails = _trails(screen, sketches, candidates)
    gaps = [max(_LEAST_GAP, 2 + float(np.quantile(np.append(side[true], 0), 0.999))) for side in trails]
    limited = [gap if exclusive else None for gap, exclusive in zip(gaps, exclusive_sides(relation), strict=True)]
    return screen.model_copy(update={"gaps": tuple(limited)})


def passing_keys(blocks: Blocks, screen: Screen | None, sketches: np.ndarray, two_tables: bool) -> np.ndarray:
    """The blocks' pairs that pass, as `Pairs.keys`. With no screen all do."""
    weights = np.array(screen.weights if screen else np.empty((0, _LEVELS)), np.float32)
    floor = _floor(screen, len(sketches)) if screen else -np.inf
    return _passing(*blocks[:5], two_tables, sketches, weights, floor).copy()


def hopeful(screen: Screen, sketches: np.ndarray, pairs: Pairs, record_count: int) -> np.ndarray:
    """A mask of the pairs that would pass in tables of this size."""
    scores = _scores(sketches, np.array(screen.weights, np.float32), pairs.left, pairs.right)
    return scores >= _floor(screen, record_count)


def _floor(screen: Screen, record_count: int) -> float:
    return float(np.clip(np.log(record_count + 1) - _HOPELESS, *screen.floors))


def close_to_best(screen: Screen, sketches: np.ndarray, pairs: Pairs) -> Pairs:
    if not any(screen.gaps):
        return pairs
    left, right = _trails(screen, sketches, pairs)
    return pairs[(left <= (screen.gaps[0] or np.inf)) & (right <= (screen.gaps[1] or np.inf))]


def _trails(screen: Screen, sketches: np.ndarray, pairs: Pairs) -> tuple[np.ndarray, np.ndarray]:
    weights = np.array(screen.weights, np.float32)
    parts = chunks(len(pairs), 10 * _ROWS_AT_A_TIME)
    scores = np.concatenate(list(in_threads(lambda at: _scores(sketches, weights, *vars(pairs[at]).values()), parts)))
    left, right = in_threads(lambda side: _behind_best(side, scores, len(sketches)), (pairs.left, pairs.right))
    return left, right


@kernel
def _behind_best(records: np.ndarray, scores: np.ndarray, record_count: int) -> np.ndarray:
    best, behind = np.full(record_count, -np.inf, np.float32), np.empty_like(scores)
    for pair, record in enumerate(records):
        best[record] = max(best[record], scores[pair])
    for pair, record in enumerate(records):
        behind[pair] = best[record] - scores[pair]
    return behind


@kernel
def _sketch(
    offsets: np.ndarray, data: np.ndarray, hashes: np.ndarray, surprise: np.ndarray, out: np.ndarray, field: int
) -> None:
    for row in range(len(hashes)):
        bits, previous = 0, 0
        for at in range(offsets[row], min(offsets[row + 1], offsets[row] + 24)):
            byte = np.int64(data[at])
            bits |= 1 << (((previous * 256 + byte) * 0x9E3779B1 >> 12 & 0xFFFF) * 40 >> 16)
            previous = int(byte)
        tail = (np.int64(hashes[row] >> np.uint64(45)) << 1 | 1) << 4 | surprise[row]
        out[row, field] = np.uint64(bits) << np.uint64(24) | np.uint64(tail) if hashes[row] else np.uint64(0)


@kernel
def _level(one: np.uint64, other: np.uint64) -> int:
    letters, other_letters = one >> np.uint64(24), other >> np.uint64(24)
    shared, either = count_bits(letters & other_letters), count_bits(letters | other_letters)
    likeness = 1 + int(np.float32(shared) * np.float32(_UNEQUAL_LEVELS) / np.float32(either + 1))
    level = _EQUAL + int(np.int64(one & np.uint64(15))) if one == other else likeness
    return level * ((one != 0) & (other != 0))


@kernel
def _score(sketches: np.ndarray, weights: np.ndarray, left: int, right: int) -> np.float32:
    score = np.float32(0)
    for field in range(len(weights)):
        score += weights[field, _level(sketches[left, field], sketches[right, field])]
    return score


@kernel
def _scores(sketches: np.ndarray, weights: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    scores = np.empty(len(left), np.float32)
    for pair in range(len(left)):
        scores[pair] = _score(sketches, weights, left[pair], right[pair])
    return scores


@kernel
def _count_levels(sketches: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    counts = np.zeros((sketches.shape[1], _LEVELS))
    for pair in range(len(left)):
        for field in range(len(counts)):
            counts[field, _level(sketches[left[pair], field], sketches[right[pair], field])] += 1
    return counts


@kernel
def _passing(
    rows: np.ndarray,
    starts: np.ndarray,
    middles: np.ndarray,
    stops: np.ndarray,
    pair_count: int,
    two_tables: bool,
    sketches: np.ndarray,
    weights: np.ndarray,
    floor: float,
) -> np.ndarray:
    keys, count = np.empty(pair_count + 1, np.int64), 0
    for block in range(len(starts)):
        for one in range(starts[block], middles[block] if two_tables else stops[block]):
            for other in range(middles[block] if two_tables else one + 1, stops[block]):
                keys[count] = np.int64(rows[one]) << 32 | rows[other]
                count += bool(_score(sketches, weights, rows[one], rows[other]) >= floor)
    return keys[:count]
