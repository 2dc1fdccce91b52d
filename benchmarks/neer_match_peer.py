"""neer-match's side of exhaustive.py, for an interpreter that has it. Prints the CPU seconds of `predict`."""

import json
import sys
import time
from pathlib import Path

import pandas as pd
from neer_match.dl_matching_model import DLMatchingModel
from neer_match.similarity_map import SimilarityMap

folder, measures = Path(sys.argv[1]), json.loads(sys.argv[2])
left, right = (pd.read_csv(folder / f"{side}.csv", dtype=str).fillna("") for side in ("left", "right"))
model = DLMatchingModel(SimilarityMap(measures))
model.compile(loss="binary_crossentropy")
model.predict(left.head(3), right.head(3), batch_size=4096, verbose=0)
start = time.process_time()
model.predict(left, right, batch_size=4096, verbose=0)
print(time.process_time() - start)
