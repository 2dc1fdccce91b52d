"""Why a pair got its score, and what a model relies on."""
