"""Runs a batch's files side by side, each in a process of its own, so that one's failure is its
alone."""

import multiprocessing
import signal
from collections.abc import Callable
from ctypes import c_byte
from multiprocessing.connection import Connection, wait

from posewire.core.errors import PosewireError
from posewire_launch import batch, running, terminal
from posewire_launch.children import PROCESSES, start
from posewire_launch.launchfile import Launch
from posewire_launch.planning import cores, settings_of

_ROUND_S = 0.1


def _work(job: Launch, news: Connection, stop: c_byte) -> None:
    """Sends each warning, the share that is done, and last of all an error or None."""
    for number in terminal.STOP_SIGNALS:  # they are for the parent to handle
        signal.signal(number, signal.SIG_IGN)
    parent = multiprocessing.parent_process()

    def interrupted() -> bool:
        return bool(stop.value) or not (parent and parent.is_alive())

    try:
        with batch.staged(job) as staged:
            running.run_unattended(staged, interrupted, news.send, news.send)
    except (PosewireError, OSError) as error:
        news.send(PosewireError(str(error)))
    else:
        news.send(None)


class _Worker:
    def __init__(self, job: Launch, stop: c_byte) -> None:
        self.source, self.share, self.error = str(job.run.source), 0.0, "its process was killed"
        self.news, theirs = PROCESSES.Pipe(duplex=False)
        self._process = PROCESSES.Process(target=_work, args=(job, theirs, stop))
        start(self._process)
        self._theirs = theirs  # while we hold it too, the pipe has no end to be read past

    def about(self, text: str) -> str:
        return text if self.source in text else f"{self.source}: {text}"

    def is_over(self) -> bool:
        over = not self._process.is_alive()  # look first, so that its last words are heard
        while self.news.poll():
            match self.news.recv():
                case float() as share:
                    self.share = share
                case str() as warning:
                    terminal.warn(self.about(warning))
                case error:
                    self.error = str(error or "")
        return over


def run_all(jobs: list[Launch], interrupted: Callable[[], bool]) -> None:
    waiting = list(filter(None, map(batch.remaining, jobs)))
    total, tracked, failed = len(waiting), 0, 0
    if waiting:
        running.warm_up(settings_of(jobs[0]))
    workers, stop = list[_Worker](), PROCESSES.RawValue("b")
    with terminal.progress("tracking files", total, hidden=not total) as progress:
        while workers or (waiting and not stop.value):
            stop.value = interrupted()
            while waiting and len(workers) < cores() and not stop.value:
                workers.append(_Worker(waiting.pop(0), stop))
            wait([worker.news for worker in workers], _ROUND_S)
            for worker in [worker for worker in workers if worker.is_over()]:
                workers.remove(worker)
                if not worker.error:
                    tracked += 1
                elif not interrupted():
                    failed += 1
                    terminal.say(worker.about(worker.error))
            progress(tracked + failed + sum(worker.share for worker in workers))
    counts = {"tracked": tracked, "finished before": len(jobs) - total, "failed": failed}
    counts["left to do"] = total - tracked - failed
    summary = ", ".join(f"{count} {what}" for what, count in counts.items() if count)
    if failed:
        raise PosewireError(summary)
    terminal.say(summary if jobs[0].run.out else f"{summary}. To keep the poses, add --out.")
