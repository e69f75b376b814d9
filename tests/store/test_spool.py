"""Large batches: values that wait in a file, and work that is done in a second thread."""

import tempfile

import pytest
from letters import letter

from hamwise import Filter, StoreError
from hamwise.models import teaching
from hamwise.store.spool import SpillBuffer
from hamwise.util.parallel import in_background


def test_values_are_the_same_before_and_after_they_move_to_the_file():
    buffer, values = SpillBuffer(10), [b"one", b"", b"three", b"past the limit", b"last"]
    kept = []
    for value in values:
        kept.append(buffer.keep(value))
        assert [read() for read in kept] == values[: len(kept)]


def test_the_lack_of_a_temporary_folder_is_named(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    with pytest.raises(StoreError, match="TMPDIR"):
        SpillBuffer(1).keep(b"too much")


def test_a_failure_in_the_second_thread_reaches_the_first():
    with pytest.raises(ZeroDivisionError), in_background(lambda: 1 / 0):
        pass


def test_packing_beside_the_fit_changes_nothing(monkeypatch, tmp_path):
    lessons = [(letter(label, number), label) for number in range(90) for label in ("ham", "spam")]
    scores = []
    for least in (1, 10**6):
        monkeypatch.setattr(teaching, "_WORTH_A_THREAD", least)
        for batch in (lessons[:60], lessons[60:170]):
            with Filter(tmp_path / str(least)) as spam_filter:
                spam_filter.learn_many(batch)
        with Filter(tmp_path / str(least)) as spam_filter:
            assert spam_filter.forget(lessons[0][0])
            scores.append([spam_filter.classify(message).score for message, _ in lessons[170:]])
    assert scores[0] == scores[1]
