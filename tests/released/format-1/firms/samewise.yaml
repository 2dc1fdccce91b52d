# A samewise project. Paths are relative to this file. Edit it, then run `samewise train`.
format: 1
name: firms
uid: 7f4e3c3e32d1

# A source is a `path`, or a `url` with a `query`. With `id: null`, ids are row numbers.
sources:
  left: {path: ../left.csv, id: id}
  right: {path: ../right.csv, id: id}

# `matches` (every true pair), `labels` (some pairs, with is_match) or `labels_col`.
truth:
  matches: {path: ../matches.csv}

# How many partners a record can have: one_to_one, many_to_one, one_to_many or many_to_many.
relation: many_to_many

# How each field is read. `a ~ b` pairs columns of different names.
fields:
  name ~ company_name: {type: text}
  street ~ address: {type: name}
  city: {type: name}
  postcode: {type: code}
  phone: {type: code}
  founded: {type: date}

# The measures of each field. '*' is the whole record.
similarity_map:
  name ~ company_name: [value_rarity, length_ratio, word_cosine, word_coverage, rarest_shared_word, no_rare_word_lost,
    trigram_cosine, trigram_coverage, jaro_winkler, levenshtein, token_set_ratio, prefix, rival_trigram_cosine,
    words_found, rarest_word_found, few_words_missed]
  street ~ address: [discrete, value_rarity, commonness, jaro_winkler, levenshtein, found_elsewhere, word_cosine,
    word_coverage, rarest_shared_word, no_rare_word_lost, trigram_cosine, trigram_coverage, token_set_ratio,
    prefix, rival_trigram_cosine, words_found, rarest_word_found, few_words_missed, digits_cosine, digits_coverage,
    no_rare_digits_lost, code_cosine, best_code_found, codes_found, rarest_number_found]
  city: [discrete, value_rarity, commonness, jaro_winkler, levenshtein, found_elsewhere, words_found]
  postcode: [discrete, value_rarity, commonness, levenshtein, jaro_winkler, best_code_found, words_found]
  phone: [discrete, value_rarity, commonness, levenshtein, jaro_winkler, best_code_found, words_found]
  founded: [discrete, value_rarity, levenshtein, day_closeness, date_order, same_year]
  '*': [word_cosine, word_coverage, rarest_shared_word, no_rare_word_lost, trigram_cosine, trigram_coverage,
    rival_word_cosine, rival_trigram_cosine, digits_cosine, digits_coverage, code_cosine, rarest_shared_code]
# Left out: 'revenue', because no column of the other table has its name or its contents.
# Left out: 'turnover', because no column of the other table has its name or its contents.

# Every other setting has a default. The most used ones:
# private: [email]                  # masked in the report, in MLflow and in Dagster
# search: {trials: 20}
# splits: {validation: 0.15, test: 0.2, folds: 5}
# decision: {precision: 0.99}       # the most recall at this precision, in place of the best F1
# promotion: {min_f1: 0.3, approval: false}
# schedule: {cron: "0 3 * * *", timezone: Europe/Berlin}
# watch: {quiet_seconds: 60}        # retrain when an input file changes
