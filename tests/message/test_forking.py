"""A process that has threads never forks. Each host program runs by itself, since pytest may have threads."""

import os
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import faulty_reader
import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="looks at processes in /proc")

PRELUDE = """
import os, signal, socket, threading, time
from pathlib import Path
from hamwise.message.documents import quota, sandbox
from hamwise.util.parallel import parallel_map

print("started", flush=True)
quota.READERS["faulty"] = "faulty_reader"
forks = []
os.register_at_fork(before=lambda: forks.append(1))

def read(order=""):
    return [finding.text for finding in quota.DocumentQuota().read("faulty", order.encode(), "")]

def start_thread(work=threading.Event().wait):
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    return thread

def start_slow_document(answers):
    thread = start_thread(lambda: answers.append(read("wait flag")))
    while not Path("flag").exists():
        time.sleep(0.01)
    return thread

def workers():
    answers = list(parallel_map(lambda chunk: [os.getpid()] * len(chunk), ((n, b"x") for n in range(999)), 2))
    assert [tag for tag, _ in answers] == list(range(999))
    return {pid for _, pid in answers}

def idle():
    return [one.pid for one in sandbox._idle]

WHOLE = ["before", "after"]
"""


@pytest.fixture
def host(tmp_path):
    def run(program, status=0):
        (tmp_path / "host.py").write_text(PRELUDE + textwrap.dedent(program))
        paths = [str(Path(faulty_reader.__file__).parent), *filter(None, [os.environ.get("PYTHONPATH")])]
        environment = {**os.environ, "PYTHONPATH": os.pathsep.join(paths)}
        command = [sys.executable, "-W", "error", "host.py"]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=100)
        assert (done.returncode, done.stderr) == (status, "")
        return done.stdout.split()[1:]

    return run


def living_in_group(group):
    states = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            states.append(path.read_text().rpartition(")")[2].split())
        except OSError:
            continue
    return [state for state in states if state[2] == group and state[0] != "Z"]


@pytest.mark.slow
@pytest.mark.parametrize("threads", [False, True])
def test_a_reader_that_hangs_crashes_or_swells_costs_only_the_rest_of_its_file(host, threads):
    host(f"""
        if {threads}:
            start_thread()
        quota.limits.DOCUMENT_SECONDS = 0.3
        assert read("spin") == ["before", "past the limit"]
        assert read("crash") == read("swell") == ["before", "damaged"]
        assert read() == WHOLE
        shared = quota.DocumentQuota()
        shared.read("faulty", b"spin", "")
        assert [finding.text for finding in shared.read("faulty", b"", "")] == ["past the limit"]
        assert (not forks) == {threads}
    """)


@pytest.mark.parametrize("threads", [False, True])
def test_one_process_serves_until_it_is_killed_and_the_host_is_not_run_again(host, tmp_path, threads):
    host(f"""
        with open("runs", "a") as runs:
            runs.write("once")
        socket.setdefaulttimeout(50)
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        if {threads}:
            start_thread()
        assert read() == WHOLE
        (first,) = idle()
        assert read("swell") == ["before", "damaged"] and read() == WHOLE and idle() == [first]
        assert sorted(os.listdir(f"/proc/{{first}}/fd")) == ["0", "1", "2"]  # so it holds no lock of the host's
        os.kill(first, signal.SIGKILL)
        os.waitid(os.P_PID, first, os.WEXITED | os.WNOWAIT)
        assert read() == WHOLE and first not in idle()
        assert not Path(f"/proc/{{first}}").exists()
    """)
    assert (tmp_path / "runs").read_text() == "once"


def test_a_slow_document_holds_up_no_other_thread(host):
    host("""
        answers = []
        thread = start_slow_document(answers)
        assert read() == WHOLE and not answers
        os.remove("flag")
        thread.join()
        assert answers == [WHOLE]
    """)


def test_a_sandbox_ends_with_its_parent_though_a_forked_child_lives_on(host, tmp_path):
    program = """
        import warnings
        warnings.simplefilter("ignore", DeprecationWarning)  # this host does fork with threads
        start_slow_document([])
        (first,) = (one.pid for one in sandbox._open)
        ready, tell = os.pipe()
        if os.fork() == 0:
            start_thread()
            os.write(tell, b"%d" % (read() == WHOLE and first not in idle()))
            os.closerange(1, 3)
            while Path("flag").exists():
                time.sleep(0.01)
            os._exit(0)
        os.close(tell)
        assert os.read(ready, 1) == b"1" and read() == WHOLE and Path(f"/proc/{first}").exists()
        print(first, flush=True)
        os.kill(os.getpid(), signal.SIGKILL)
    """
    try:
        (group,) = host(program, status=-9)
        deadline = time.monotonic() + 20
        while living_in_group(group):
            assert time.monotonic() < deadline
            time.sleep(0.05)
    finally:
        (tmp_path / "flag").unlink(missing_ok=True)


def test_a_sandbox_that_cannot_start_costs_only_the_document(host):
    host("""
        start_thread()
        sandbox.sys.executable = "/absent/python"
        assert read() == ["unreadable on this system"]
    """)


def test_the_processor_time_of_a_worker_s_sandbox_is_counted_as_the_command_s(host):
    host("""
        quota.limits.DOCUMENT_SECONDS = 5
        work = lambda chunk: [read("work")] * len(chunk)
        assert all(found == WHOLE for _, found in parallel_map(work, ((n, b"x") for n in range(256)), 2))
        assert sum(os.times()[2:4]) > 0.5
    """)


def test_a_progress_bar_on_a_terminal_does_not_cost_the_workers(host):
    host("""
        import sys
        from hamwise.cli.output import progress
        with open(os.openpty()[1], "w") as sys.stderr:
            found = [workers() for _ in progress([1], "Learning")]
        sys.stderr = sys.__stderr__
        assert len(found[0] - {os.getpid()}) == 2
    """)


def test_work_is_spread_over_cores_only_while_there_is_one_thread(host):
    host("""
        assert len(workers() - {os.getpid()}) == len(forks) == 2
        start_thread()
        assert workers() == {os.getpid()} and len(forks) == 2
    """)
