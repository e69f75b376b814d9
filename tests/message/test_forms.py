"""The library takes a form's fields as a mapping. tests/server/test_http.py compares that with HTTP."""

from types import MappingProxyType

import pytest

from hamwise import Filter, InputError


class ManyValues(dict):
    """As the forms of web frameworks: indexing gives one value."""

    def __getitem__(self, name):
        return self.getlist(name)[0]

    def getlist(self, name):
        return super().__getitem__(name)


@pytest.mark.parametrize(
    "form",
    [
        {"name": "Ann", "age": 7, "message": ["Hello", {"more": "there"}], "agreed": True, "fax": None},
        MappingProxyType({"message": ("Hello", "there"), "name": "Ann", "age": "7"}),
        ManyValues(name=["Ann"], message=["Hello", "there"], age=["7"]),
    ],
)
def test_a_form_is_its_values_in_the_order_of_their_names(form):
    text = "7\nHello\nthere\nAnn"
    with Filter(":memory:") as spam_filter:
        assert spam_filter.learn_many([(form, "ham"), ({"message": "Claim your prize"}, "spam")]).new == 2
        assert spam_filter.label_of(text) == "ham"
        assert spam_filter.explain(form) == spam_filter.explain(text)
        assert dict(spam_filter.classify_many([(1, form)]))[1] == spam_filter.classify(text)
        assert spam_filter.forget(form)


def test_what_is_no_form_is_refused():
    endless = {}
    endless["again"] = [endless] * 100
    with Filter(":memory:") as spam_filter:
        with pytest.raises(TypeError, match="not bytes"):
            spam_filter.classify({"upload": b"bytes"})
        with pytest.raises(InputError, match="values"):
            spam_filter.classify(endless)
