"""The names by which pickled scikit-learn estimators refer to `hamwise.textbook`. They are stored data."""

import sys

from hamwise.textbook import columns, events, naive_bayes, smoothing

sys.modules.update(
    {one.__name__.replace("textbook", "bayes"): one for one in (columns, events, naive_bayes, smoothing)}
)
