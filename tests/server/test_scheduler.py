from threading import Event

import pytest

from hamwise.server.net.scheduler import Scheduler


@pytest.mark.parametrize("announced", [True, False])
def test_a_job_that_waits_for_a_later_one_does_not_block_it(announced):
    scheduler, later_ran, seen = Scheduler(4), Event(), []

    def wait():
        if announced:
            scheduler.step_aside()
        seen.append(later_ran.wait(30))

    scheduler.run(iter([wait, wait, later_ran.set]))
    assert seen == [True, True]


def test_every_job_runs_once():
    scheduler, done = Scheduler(8), []

    def job(number):
        if number % 3:
            scheduler.step_aside()
        done.append(number)

    scheduler.run(lambda number=number: job(number) for number in range(2000))
    assert sorted(done) == list(range(2000))


def test_a_failure_is_not_kept_quiet():
    with pytest.raises(ZeroDivisionError):
        Scheduler(2).run(iter([lambda: 1 / 0]))
