import sys

import pandas as pd
import pytest

import matching

CODE = "def initials(one, other):\n    return float(one[0] == other[0])\n\ndef percent(one, other):\n    return 50\n"


@pytest.fixture
def fit_with(tmp_path, monkeypatch, taught, weak):
    (tmp_path / "house_measures.py").write_text(CODE)
    monkeypatch.syspath_prepend(tmp_path)

    def fit(measure, **settings):
        measures = weak["similarity_map"] | {"first_name": ["jaro_winkler", measure]}
        similarity_map = matching.SimilarityMap(measures, fields={"first_name": settings})
        return matching.fit(taught.left, taught.right, taught.matches, **weak | {"similarity_map": similarity_map})

    yield fit
    sys.modules.pop("house_measures", None)


def test_a_model_runs_its_own_measure_only_when_allowed(fit_with, fresh, tmp_path):
    model = fit_with("house_measures:initials")
    model.save(tmp_path / "model")
    links = model.link(fresh.left, fresh.right)
    del sys.modules["house_measures"]
    with pytest.raises(matching.InputError, match=r"house_measures:initials.*allow_code"):
        matching.load(tmp_path / "model")
    assert "house_measures" not in sys.modules
    assert matching.load(tmp_path / "model", allow_code=True).link(fresh.left, fresh.right).equals(links)
    assert "house_measures" in sys.modules


@pytest.mark.parametrize(("measure", "message"), [("percent", "from 0 to 1"), ("absent", "cannot be imported")])
def test_a_faulty_measure_is_named(fit_with, measure, message):
    with pytest.raises(matching.InputError, match=f"house_measures:{measure}.*{message}"):
        fit_with(f"house_measures:{measure}")


def test_stop_words_and_replacements_travel_with_the_model(fit_with, tmp_path):
    fit_with("discrete", stop_words=["Dr"], replacements={"Bob": "Robert"}).save(tmp_path / "model")

    def weight(name):
        left, right = (
            pd.DataFrame({"id": ["1"], "first_name": one, "last_name": "Lee", "city": "Ely"})
            for one in (name, "Robert")
        )
        return matching.load(tmp_path / "model").explain(left, right, pair=("1", "1")).match_weight

    assert weight("DR Bob") == weight("Robert") > weight("Mr Bobby")
