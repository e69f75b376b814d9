"""Cross-validation, which forgets each fold instead of training a model for it."""

from collections.abc import Iterator, Mapping, Sequence

from hamwise.textbook.naive_bayes import NaiveBayes, Prediction


def stratified_folds(labels: Sequence[str], folds: int) -> list[list[int]]:
    """The places in each fold. They are dealt out class by class, so the folds are the same on every run."""
    by_class = sorted(range(len(labels)), key=labels.__getitem__)
    return [by_class[fold::folds] for fold in range(min(folds, len(labels)))]


def cross_validate(
    model: NaiveBayes, rows: Sequence[Mapping[str, object]], labels: Sequence[str], folds: int
) -> Iterator[tuple[str, Prediction]]:
    """Yield each row's true label, and the prediction made while its fold was forgotten.

    The model must have learned all the rows, and has again when the iterator is exhausted.
    """
    for held_out in stratified_folds(labels, folds):
        for index in held_out:
            model.forget(rows[index], labels[index])
        for index in held_out:
            yield labels[index], model.classify(rows[index])
        for index in held_out:
            model.learn(rows[index], labels[index])
