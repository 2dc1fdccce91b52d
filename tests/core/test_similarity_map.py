import pytest

from matching import InputError, SimilarityMap


def test_a_key_names_the_columns_of_each_table():
    similarity_map = SimilarityMap({"title": ["jaro"], "developer ~ dev": ["osa"], "first + last ~ name": ["indel"]})
    assert similarity_map.columns(0) == ["title", "developer", "first", "last"]
    assert similarity_map.columns(1) == ["title", "dev", "name"]


def test_a_type_follows_from_the_measures_and_survives_as_plain_data():
    similarity_map = SimilarityMap({"a": ["gaussian"], "b": ["same_year", "euclidean"], "c": ["jaro"], "*": ["osa"]})
    assert [field.kind for field in similarity_map.fields] == ["number", "date", "text"]
    assert SimilarityMap(**similarity_map.to_dict()) == similarity_map


@pytest.mark.parametrize(
    ("measures", "fields", "message"),
    [
        ({"a": ["jaro_winkle"]}, {}, "'jaro_winkle' is not a measure. Did you mean 'jaro_winkler'"),
        ({"a": "jaro"}, {}, "'a' needs a list of measures"),
        ({"a": []}, {}, "'a' needs a list of measures"),
        ({"a": [None]}, {}, "'a' needs a list of measures"),
        ({"a": 3}, {}, "'a' needs a list of measures"),
        ({2024: ["jaro"]}, {}, "2024 is not a field"),
        ({"a ~ b ~ c": ["jaro"]}, {}, "'a ~ b ~ c' is not a field"),
        ({"a ~": ["jaro"]}, {}, "'a ~' is not a field"),
        ({}, {}, "compares no column"),
        ({"a": ["jaro"], "*": ["gaussian"]}, {}, "takes only measures of text"),
        ({"a": ["rival_word_coverage"]}, {}, "cannot rank rivals"),
        ({"a": ["euclidean"]}, {"a": {"type": "name"}}, "euclidean needs number or money or date"),
        ({"name": ["jaro"]}, {"nam": {"type": "name"}}, "Did you mean 'name'"),
        ({"a": ["jaro"]}, {"a": {"stopwords": ["x"]}}, "Did you mean 'stop_words'"),
    ],
)
def test_a_mistake_in_a_map_is_named(measures, fields, message):
    with pytest.raises(InputError, match=message):
        SimilarityMap(measures, fields=fields)
