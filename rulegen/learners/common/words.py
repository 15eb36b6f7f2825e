"""Find the words of a text column whose presence tells the classes apart."""

import math

import numpy as np
import polars as pl

from rulegen.interpreter.texts import matches
from rulegen.learners.common.lets import DerivedFeature
from rulegen.learners.common.problem import NO_LEVEL, Array, Feature
from rulegen.learners.common.virtual_features import WordPresence
from rulegen.model import TextMatch, Type

_INDEXED_TEXTS = 20_000
_LEAST_ROWS = 3


class WordIndex:
    """Which words each of a column's texts has. Of very many texts, evenly spaced ones stand for all."""

    def __init__(self, feature: Feature) -> None:
        self._feature, self._texts = feature, pl.Series(feature.levels, dtype=pl.String)
        step = 1 + len(self._texts) // _INDEXED_TEXTS
        self._is_indexed = np.append(np.arange(len(self._texts)) % step == 0, False)
        texts = self._texts if feature.exact else self._texts.str.to_lowercase()
        frame = texts.to_frame("word").with_row_index("level").gather_every(step)
        found = (
            frame.with_columns(pl.col("word").str.extract_all(r"\w{2,}"))
            .explode("word")
            .drop_nulls()
            .unique()
        )
        self._words = found["word"].unique().sort()
        self._levels = found["level"].to_numpy().astype(np.intp)
        self._entries = self._words.search_sorted(found["word"]).to_numpy().astype(np.intp)
        self._is_proposed = np.zeros(len(self._words), np.bool_)

    def propose(self, rows: Array, classes: Array, count: int) -> list[DerivedFeature]:
        """At most `count` new words, whose chi-square with these rows' classes is beyond chance."""
        levels = self._feature.values[rows]
        levels, classes = levels[self._is_indexed[levels]], classes[self._is_indexed[levels]]
        having, squares = np.zeros((2, len(self._words)))
        for label in np.unique(classes):
            own = np.bincount(levels[classes == label], minlength=len(self._texts))
            counts = np.bincount(self._entries, own[self._levels], len(self._words))
            having, squares = having + counts, squares + counts**2 / own.sum()
        scores = (squares * len(levels) - having**2) * len(levels) / (having * (len(levels) - having) + 1)
        choices = max(2, int(np.count_nonzero(having >= _LEAST_ROWS)))
        scores[(having < _LEAST_ROWS) | self._is_proposed] = 0
        best = np.argsort(-scores, kind="stable")[:count]
        best = best[scores[best] > 2 * math.log(choices) + len(np.unique(classes))]
        self._is_proposed[best] = True
        return [DerivedFeature(self._presence(word), bits=math.log2(choices)) for word in self._words[best]]

    def _presence(self, word: str) -> WordPresence:
        """As `contains` has it, so within a longer word too."""
        feature = self._feature
        holds = matches(self._texts, TextMatch.CONTAINS, word, feature.exact).to_numpy()
        codes = np.append(holds, NO_LEVEL).astype(np.int8)[feature.values]
        return WordPresence(feature.name, Type.BOOLEAN, codes, (False, True), word=word)
