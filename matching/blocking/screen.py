"""The cheap first pass: a Fellegi-Sunter score from one 64-bit sketch of each value.

A sketch holds 40 bits of the value's letter pairs, 19 bits of its hash, a bit that says it is filled, and its
rarity in 4 bits. Scoring a pair reads no text, so a key's pairs are screened before they are ever stored.
"""

import numpy as np

from matching.blocking.keys import Blocks
from matching.blocking.plan import Screen
from matching.compute.kernels import AHEAD, count_bits, kernel, prefetch, step
from matching.compute.threads import chunks, in_threads
from matching.features.rarity import Rarity
from matching.labels.truth import Relation, exclusive_sides
from matching.records.pairs import Pairs
from matching.records.prepared import Records

_LEVELS, _EQUAL, _UNEQUAL_LEVELS = 32, 16, 8
_FEWEST_MATCHES = 500  # fewer cannot show where the weakest matches lie
_HOPELESS = 4.0  # a pair is dropped at odds of about e^-4, given the size of the tables
_SURE = 5.0  # and needs odds of e^5 to settle its records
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
    return Screen(weights=weights.tolist(), floors=(lowest - 1, highest))


def with_gaps(screen: Screen, sketches: np.ndarray, candidates: Pairs, matches: Pairs, relation: Relation) -> Screen:
    """Where a record has one partner at most, learn how far that partner ever trails, and how high a rival gets."""
    true, scores = matches.holds(candidates), screen_scores(screen, sketches, candidates)
    best, gaps, rival = np.full(len(sketches), -np.inf, np.float32), [], np.zeros(len(candidates), bool)
    raise_best(best, candidates.left, candidates.right, scores)
    sides = zip(
        (candidates.left, candidates.right), (matches.left, matches.right), exclusive_sides(relation), strict=True
    )
    for records, matched, exclusive in sides:
        trails = np.append((best[records] - scores)[true], 0)
        gaps.append(max(_LEAST_GAP, 2 + float(np.quantile(trails, 0.999))) if exclusive else None)
        rival |= exclusive & ~true & np.isin(records, matched)
    return screen.model_copy(update={"gaps": tuple(gaps), "sure": 1 + float(scores[rival].max(initial=0))})


def passing_keys(blocks: Blocks, screen: Screen | None, sketches: np.ndarray, two_tables: bool) -> np.ndarray:
    """The blocks' pairs that pass, as `Pairs.keys`. With no screen all do."""
    weights = np.array(screen.weights if screen else np.empty((0, _LEVELS)), np.float32)
    floor = lowest_passing(screen, len(sketches)) if screen else -np.inf
    return _passing(*blocks[:5], two_tables, sketches, weights, floor).copy()


def lowest_passing(screen: Screen, record_count: int) -> float:
    return float(np.clip(np.log(record_count + 1) - _HOPELESS, *screen.floors))


def lowest_sure(screen: Screen, record_count: int) -> float:
    return max(screen.sure, float(np.log(record_count + 1)) + _SURE)


def screen_scores(screen: Screen, sketches: np.ndarray, pairs: Pairs) -> np.ndarray:
    weights, parts = np.array(screen.weights, np.float32), chunks(len(pairs), 5 * _ROWS_AT_A_TIME)
    return np.concatenate(
        list(in_threads(lambda at: _scores(sketches, weights, pairs.left[at], pairs.right[at]), parts))
    )


@kernel
def raise_best(best: np.ndarray, left: np.ndarray, right: np.ndarray, scores: np.ndarray) -> None:
    for pair, score in enumerate(scores):
        best[left[pair]], best[right[pair]] = max(best[left[pair]], score), max(best[right[pair]], score)


@kernel
def _sketch(
    offsets: np.ndarray, data: np.ndarray, hashes: np.ndarray, surprise: np.ndarray, out: np.ndarray, field: int
) -> None:
    for row in range(len(hashes)):
        bits, previous = 0, 0
        for at in range(offsets[row], min(offsets[row + 1], offsets[row] + 24)):
            byte = np.int64(data[at])
            bits |= 1 << (((previous * 256 + int(byte)) * 0x9E3779B1 >> 12 & 0xFFFF) * 40 >> 16)
            previous = int(byte)
        tail = (np.int64(hashes[row] >> np.uint64(45)) << 1 | 1) << 4 | surprise[row]
        out[row, field] = np.uint64(bits) << np.uint64(24) | np.uint64(tail) if hashes[row] else np.uint64(0)


@step
def _level(one: np.uint64, other: np.uint64) -> int:
    letters, other_letters = one >> np.uint64(24), other >> np.uint64(24)
    shared, either = count_bits(letters & other_letters), count_bits(letters | other_letters)
    likeness = 1 + int(np.float32(shared) * np.float32(_UNEQUAL_LEVELS) / np.float32(either + 1))
    level = _EQUAL + int(np.int64(one & np.uint64(15))) if one == other else likeness
    return level * ((one != 0) & (other != 0))


@step
def _score(sketches: np.ndarray, weights: np.ndarray, left: int, right: int) -> np.float32:
    score = np.float32(0)
    for field in range(len(weights)):
        score += weights[field, _level(sketches[left, field], sketches[right, field])]
    return score


@kernel
def _scores(sketches: np.ndarray, weights: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    scores = np.empty(len(left), np.float32)
    for pair in range(len(left)):
        prefetch(sketches, right[min(pair + AHEAD, len(left) - 1)])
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
    keys, count, fetched = np.empty(pair_count + 1, np.int64), 0, 0
    for block in range(len(starts)):
        while fetched < min(stops[block] + AHEAD, stops[-1]):
            prefetch(sketches, rows[fetched])
            fetched += 1
        for one in range(starts[block], middles[block] if two_tables else stops[block]):
            for other in range(middles[block] if two_tables else one + 1, stops[block]):
                keys[count] = np.int64(rows[one]) << 32 | rows[other]
                count += bool(_score(sketches, weights, rows[one], rows[other]) >= floor)
    return keys[:count]
