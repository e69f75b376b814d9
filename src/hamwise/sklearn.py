"""`NaiveBayes` as a scikit-learn estimator. Needs the `sklearn` extra."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

from hamwise.errors import InputError, lacks_extra
from hamwise.textbook.columns import Kind
from hamwise.textbook.naive_bayes import NaiveBayes

try:
    import numpy as np
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(lacks_extra("hamwise.sklearn", "sklearn")) from error

__all__ = ["NaiveBayesClassifier"]


class NaiveBayesClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Naive Bayes for a matrix or data frame, with NaN or None for missing values.

    `kinds` lists each column's kind, or is one kind for them all. "multinomial" or "bernoulli" alone reads X
    as a matrix of word counts, dense or sparse. `smoothing` and `priors` are those of `NaiveBayes`.
    """

    def __init__(
        self,
        kinds: Kind | Sequence[Kind] = "number",
        *,
        smoothing: str = "laplace",
        priors: str | Mapping[Any, float] = "learned",
    ) -> None:
        self.kinds = kinds
        self.smoothing = smoothing
        self.priors = priors

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, self._keeping_types(X), y, **self._accepted())
        check_classification_targets(y)
        classes, positions = np.unique(y, return_inverse=True)
        priors: Any = self.priors
        if isinstance(priors, Mapping):
            if unlisted := [label for label in classes.tolist() if label not in priors]:
                raise InputError(f"the priors give no weight for the class {unlisted[0]!r}")
            priors = {str(position): priors[label] for position, label in enumerate(classes.tolist())}
        model = NaiveBayes(self._columns(), smoothing=self.smoothing, priors=priors)
        for row, position in zip(self._rows(X), positions, strict=True):
            model.learn(row, str(position))
        self.classes_, self._model = classes, model
        return self

    def predict_proba(self, X: Any) -> Any:
        check_is_fitted(self, "classes_")
        X = validate_data(self, self._keeping_types(X), reset=False, **self._accepted())
        labels = [str(position) for position in range(len(self.classes_))]
        predictions = map(self._model.classify, self._rows(X))
        return np.array([[prediction.probabilities[label] for label in labels] for prediction in predictions])

    def predict(self, X: Any) -> Any:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = not self._counts_words()
        tags.input_tags.sparse = tags.input_tags.positive_only = self._counts_words()
        return tags

    def _one_kind(self, *kinds: Kind) -> bool:
        return isinstance(self.kinds, str) and self.kinds in kinds

    def _counts_words(self) -> bool:
        return self._one_kind("multinomial", "bernoulli")

    def _accepted(self) -> dict[str, Any]:
        if self._counts_words():
            return {"accept_sparse": "csr"}
        if self._one_kind("number"):
            return {"dtype": np.float64, "ensure_all_finite": "allow-nan"}
        return {"dtype": object, "ensure_all_finite": False}

    def _keeping_types(self, X: Any) -> Any:
        if hasattr(X, "notna") and not self._counts_words():
            return X.astype(object).where(X.notna(), None)  # pandas has missing values of its own
        return X

    def _columns(self) -> dict[str, Any]:
        if self._counts_words():
            return {"words": self.kinds}
        kinds = [self.kinds] * self.n_features_in_ if isinstance(self.kinds, str) else self.kinds
        if len(kinds) != self.n_features_in_:
            raise InputError(f"kinds lists {len(kinds)} columns, but X has {self.n_features_in_}")
        return {str(position): kind for position, kind in enumerate(kinds)}

    def _rows(self, X: Any) -> Iterator[dict[str, object]]:
        for row in X:
            if not self._counts_words():
                yield {str(position): cell for position, cell in enumerate(row.tolist())}
                continue
            words, counts = (row.indices, row.data) if hasattr(row, "indices") else (row.nonzero()[0], row[row != 0])
            if self.kinds == "bernoulli":
                counts = np.sign(counts.astype(float))
            yield {"words": dict(zip(map(str, words.tolist()), counts.tolist(), strict=True))}
