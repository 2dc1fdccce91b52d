"""A reference table made ready for look-ups, whose answers never depend on what else is in the batch."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from matching.blocking.keys import IDENTICAL, MOST_PAIRS_A_RECORD, key_hashes, position_bits, sorted_keys
from matching.blocking.neighbours import TextIndex, index_text, nearest
from matching.blocking.plan import Key, Neighbours
from matching.blocking.screen import lowest_passing, screen_scores, sketch
from matching.compute.progress import progress
from matching.compute.threads import chunks, in_threads
from matching.features.rarity import Rarity, count_rarity
from matching.model.matcher import Matcher
from matching.model.results import best_candidates, weight_columns
from matching.model.scoring import score_candidates
from matching.model.storage import FORMAT_VERSION, model_id, refuse_to_replace
from matching.problems import InputError
from matching.records.inputs import Inputs
from matching.records.pairs import Pairs, places_among_equals, ranks
from matching.records.prepared import Column, Records, prepare
from matching.records.text import Text, pieces
from matching.tables.atomic import atomic_folder

DESCRIPTION = "index.json"
_LARGEST_BLOCK = 4 * MOST_PAIRS_A_RECORD
_RECORDS_AT_A_TIME = 10_000
_FEWEST_SCREENED_IN = 3  # so that a record with no partner still gets suggestions


@dataclass(frozen=True)
class Index:
    """Named arrays, mapped from disk when loaded. Unlike a model, an index holds the table's cleaned values."""

    model_id: str
    record_count: int
    arrays: dict[str, np.ndarray]

    def __len__(self) -> int:
        return len(self.arrays["identity"])

    def group(self, prefix: str) -> dict[str, np.ndarray]:
        return {name.removeprefix(prefix): array for name, array in self.arrays.items() if name.startswith(prefix)}

    def save(self, path: str | Path) -> None:
        refuse_to_replace(Path(path), DESCRIPTION, "an index")
        described = {"model_id": self.model_id, "record_count": self.record_count, "arrays": list(self.arrays)}
        with atomic_folder(Path(path)) as staged:
            for at, array in enumerate(self.arrays.values()):
                np.save(staged / f"{at}.npy", array, allow_pickle=False)
            (staged / DESCRIPTION).write_text(json.dumps({"format_version": FORMAT_VERSION, **described}))


def load_index(path: str | Path) -> Index:
    try:
        described = json.loads((Path(path).expanduser() / DESCRIPTION).read_bytes())
        if described["format_version"] != FORMAT_VERSION:
            raise ValueError(f"it has format {described['format_version']}")
        arrays = {
            name: np.asarray(np.load(Path(path).expanduser() / f"{at}.npy", mmap_mode="c", allow_pickle=False))
            for at, name in enumerate(described["arrays"])
        }
        return Index(described["model_id"], described["record_count"], arrays)
    except (OSError, ValueError, KeyError, TypeError, EOFError) as error:
        raise InputError(f"{path} is not a usable index ({error}). Make it again with `samewise index`.") from error


def build_index(matcher: Matcher, reference: Inputs) -> Index:
    reference = reference.in_id_order()
    records = prepare(reference, matcher.similarity_map, first_side=1)
    rarity = count_rarity(records, matcher.layout, matcher.training_record_count)
    ids = next(
        pieces(reference.ids(0).cast(pa.large_string()).combine_chunks()), Text(np.zeros(1, int), np.empty(0, np.uint8))
    )
    arrays = {"identity": records.identity, "ids/offsets": ids.offsets, "ids/data": ids.data.copy()}
    arrays |= {f"counts/{name}": counts for name, counts in rarity.counts.items()}
    for at, column in enumerate(records.columns):
        own = {**column.text._asdict(), "hashes": column.hashes, "numbers": column.numbers}
        arrays |= {f"field {at}/{name}": array for name, array in own.items()}
        arrays[f"placeholders/{at}"] = records.placeholders[at]

    if matcher.blocking.screen:
        arrays["sketches"] = sketch(records, rarity)
    rows = np.arange(len(records))

    def prepared(blocker: Key | Neighbours) -> dict[str, np.ndarray]:
        if isinstance(blocker, Key):
            hashes = key_hashes(records, matcher.similarity_map, blocker, rows)
            return {"keys": sorted_keys(hashes, rows, len(rows))}
        text = records.column(matcher.similarity_map.position(blocker.field)).text
        return index_text(text, rows, records.identity)._asdict()

    for at, own in enumerate(in_threads(prepared, _blockers(matcher, len(records)))):
        arrays |= {f"blocker {at}/{name}": array for name, array in own.items()}
    return Index(model_id(matcher), rarity.record_count, arrays)


def look_up(matcher: Matcher, index: Index, asking: Inputs, count: int) -> pa.Table:
    """Each record's best candidates in the index, as if it were the only record asked."""
    placeholders = tuple(index.group("placeholders/").values())
    left, ids = prepare(asking, matcher.similarity_map, placeholders=placeholders), asking.ids(0)
    parts, found = chunks(len(left), _RECORDS_AT_A_TIME), []
    for part in progress(parts, "Looking up", len(parts)):
        rows = np.arange(part.start, part.stop)
        found.append(_look_up(matcher, index, left.take(rows), ids[part], count))
    return pa.concat_tables(found)


def _look_up(matcher: Matcher, index: Index, left: Records, left_ids: pa.ChunkedArray, count: int) -> pa.Table:
    rarity = Rarity(index.group("counts/"), index.record_count, matcher.training_record_count)
    screened, others = [Pairs.none()], [Pairs.none()]
    for number, blocker in enumerate(_blockers(matcher, len(index))):
        found = _candidates(matcher, left, blocker, index.group(f"blocker {number}/"), len(index))
        (screened if isinstance(blocker, Key) and blocker.screened else others).append(found)
    pairs = Pairs.union(_screened(matcher, index, left, rarity, Pairs.union(*screened)), *others)
    rows, local = ranks(pairs.right - len(left))
    fields = [index.group(f"field {at}/") for at in range(len(left.columns))]
    columns = tuple(Column(Text(own["offsets"], own["data"]), own["hashes"], own["numbers"]) for own in fields)
    records = left.against(Records(columns, index.arrays["identity"], 0, False, left.placeholders).take(rows))
    rarity = replace(rarity, copies=1 + matcher.two_tables)
    candidates, calibration = Pairs.of(pairs.left, local + len(left)), matcher.decision.look_up_calibration
    scored = score_candidates(matcher, records, rarity, candidates, calibration, look_up=True)
    at, best, rank = best_candidates(scored, count)
    right_ids = Text(**index.group("ids/")).take(rows[best.right - len(left)]).to_arrow()
    ids = {"unique_id_l": left_ids.take(best.left), "unique_id_r": right_ids}
    return pa.table(ids | weight_columns(scored.log_odds[at]) | {"rank": rank})


def _screened(matcher: Matcher, index: Index, left: Records, rarity: Rarity, pairs: Pairs) -> Pairs:
    """Those that pass the screen, as in training, and each record's best few in any case."""
    if (screen := matcher.blocking.screen) is None:
        return pairs
    sketches = np.concatenate([sketch(left, rarity), index.arrays["sketches"][pairs.right - len(left)]])
    scores = screen_scores(screen, sketches, Pairs.of(pairs.left, len(left) + np.arange(len(pairs))))
    order, kept = np.lexsort((-scores, pairs.left)), scores >= lowest_passing(screen, len(index))
    kept[order[places_among_equals(pairs.left[order]) < _FEWEST_SCREENED_IN]] = True
    return pairs[kept]


def _blockers(matcher: Matcher, record_count: int) -> tuple[Key | Neighbours, ...]:
    return (IDENTICAL, *matcher.blocking.blockers(record_count))


def _candidates(
    matcher: Matcher, left: Records, blocker: Key | Neighbours, arrays: dict[str, np.ndarray], indexed: int
) -> Pairs:
    """Pairs in which the index's records follow the left ones."""
    asking = np.arange(len(left))
    if isinstance(blocker, Neighbours):
        text = left.column(matcher.similarity_map.position(blocker.field)).text
        return nearest(TextIndex(**arrays), len(left), text, asking, blocker.count)
    hashes = key_hashes(left, matcher.similarity_map, blocker, asking)
    position = np.uint64((1 << position_bits(indexed)) - 1)
    starts = np.searchsorted(arrays["keys"], hashes & ~position)
    sizes = (np.searchsorted(arrays["keys"], hashes | position, side="right") - starts) * (hashes != 0)
    sizes = np.minimum(sizes, _LARGEST_BLOCK) if blocker == IDENTICAL else sizes * (sizes <= _LARGEST_BLOCK)
    entries = np.arange(sizes.sum()) + np.repeat(starts - (np.cumsum(sizes) - sizes), sizes)
    return Pairs.of(np.repeat(asking, sizes), (arrays["keys"][entries] & position).astype(np.int64) + len(left))
