import json
import os
import shutil
import subprocess
import sys

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import matching
from matching import InputError

FRESH_PROCESS = """
import sys, matching
from matching.examples import people
known, unseen = people(300, seed=1), people(300, seed=2)
matching.load(sys.argv[1]).link(unseen.left, unseen.right).to_parquet(sys.argv[2])
print(matching.fit(known.left, known.right, known.matches, **{quick}).id)
print(*sorted({{"dagster", "mlflow", "great_expectations", "distributed"}} & set(sys.modules)))
"""


@pytest.fixture
def folder(linker, tmp_path):
    linker.save(tmp_path / "model")
    return tmp_path / "model"


def test_a_fresh_process_with_no_pipeline_libraries_trains_and_decides_the_same(folder, linker, links, quick):
    out = folder.parent / "links.parquet"
    command = [sys.executable, "-c", FRESH_PROCESS.format(quick=quick), folder, out]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": "77"}, text=True)
    assert printed.split() == [linker.id]
    assert_frame_equal(pd.read_parquet(out), links, check_exact=True)


def test_a_model_holds_no_value_of_a_record(folder, known):
    assert sorted(path.name for path in folder.iterdir()) == ["model.json", "weights.safetensors"]
    held = b"".join(path.read_bytes() for path in folder.iterdir()).lower()
    values = {value.lower() for value in known.one_table().stack().dropna() if len(value) > 5}
    assert len(values) > 1000
    assert [value for value in values if value.encode() in held] == []


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("model.json", lambda content: content[:200]),
        ("model.json", lambda content: b"[]"),
        ("model.json", lambda content: content.replace(b'"threshold": 0.', b'"threshold": 0.0')),
        ("weights.safetensors", lambda content: content[:-4]),
        ("weights.safetensors", lambda content: content[:-1] + bytes([content[-1] ^ 1])),
    ],
)
def test_a_damaged_model_is_refused(folder, name, damage):
    (folder / name).write_bytes(damage((folder / name).read_bytes()))
    with pytest.raises(InputError, match="is damaged"):
        matching.load(folder)


def test_a_newer_format_is_refused(folder):
    (folder / "model.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(InputError, match=r"has format 99.*Upgrade samewise"):
        matching.load(folder)


def test_a_project_folder_given_for_its_model_gets_a_hint(folder):
    with pytest.raises(InputError, match=r"not a samewise model.*Did you mean"):
        matching.load(folder.parent)


def test_saving_replaces_a_model_but_never_a_users_file(folder, deduper):
    deduper.save(folder)
    assert matching.load(folder).id == deduper.id
    (folder / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match=r"would delete 'notes\.txt'"):
        deduper.save(folder)
    assert (folder / "notes.txt").read_text() == "mine"


def test_a_path_under_the_home_folder_is_guarded_and_found_like_any_other(linker, unseen, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "index.json").write_text("{}")
    for saved, load in ((linker, matching.load), (linker.index(unseen.right), matching.load_index)):
        with pytest.raises(InputError, match="left as it is"):
            saved.save("~/site")
        saved.save("~/saved")
        assert type(load("~/saved")) is type(saved)
        shutil.rmtree(tmp_path / "saved")
    assert (tmp_path / "site" / "index.json").read_text() == "{}"


def test_an_index_that_is_damaged_or_of_another_model_is_refused(linker, deduper, unseen, tmp_path):
    linker.index(unseen.right).save(tmp_path / "index")
    with pytest.raises(InputError, match="made with the model"):
        deduper.suggest(unseen.left, index=tmp_path / "index")
    (tmp_path / "index" / "0.npy").write_bytes(b"")
    with pytest.raises(InputError, match="not a usable index"):
        matching.load_index(tmp_path / "index")
