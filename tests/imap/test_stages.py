"""The stages that events take a message through. No server is needed."""

from functools import reduce
from typing import get_args

import pytest

from hamwise.imap.sync.stages import Event, Stage, after


@pytest.mark.parametrize(
    ("start", "events", "end"),
    [
        ("new", "judged", "unread"),
        ("new", "judged read promoted", "due"),
        ("new", "judged promoted", "unread"),
        ("unread", "filed promoted taught", "settled"),
        ("kept", "trashed promoted", "idle"),
        ("kept", "doubted filed", "kept"),
        ("delivered", "judged spared questioned", "delivered"),
        ("left", "missed", "gone"),
        ("gone", "moved", "idle"),
        ("idle", "chosen suspected questioned", "delivered"),
        ("settled", "filed read moved trashed", "settled"),
    ],
)
def test_events_in_turn(start, events, end):
    assert reduce(after, events.split(), start) == end


def test_a_correction_can_come_at_any_stage_and_only_teaching_or_a_later_word_ends_it():
    assert {after(stage, "corrected") for stage in get_args(Stage)} == {"corrected"}
    endings = {event for event in get_args(Event) if after("corrected", event) != "corrected"}
    assert endings == {"taught", "blocked", "unblocked"}


def test_an_event_that_is_repeated_after_an_interruption_changes_nothing():
    for stage in get_args(Stage):
        for event in get_args(Event):
            assert after(after(stage, event), event) == after(stage, event)


def test_the_stored_names_stay():
    stored = "new unread kept delivered left spared due suspect corrected sent idle settled held gone unlisted"
    assert set(get_args(Stage)) >= set(stored.split())
