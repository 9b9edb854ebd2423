"""Enforces a game's limits of processor time and memory."""

import asyncio
import math
import time
from contextlib import suppress

import psutil

from agentlab_pipeline.core.errors import AttemptError
from agentlab_pipeline.scoring.checkers.gameplay.browsers import Chromium
from agentlab_pipeline.scoring.checkers.gameplay.recording import Interruption, Stage

# Processor time, which a busy machine does not stretch: without a finished frame, and for one stage of the bot.
HANG_CPU_S = 20
STAGE_CPU_S = 150
MEMORY_MB = 2048
# Wall time without a finished frame. Reaching it is the machine's fault, and not the game's.
SILENCE_S = 600
CHECK_EVERY_S = 0.5
# Listing the browser's processes reads every process of the machine.
LIST_EVERY_S = 10


class Watchdog:
    def __init__(self, chromium: Chromium) -> None:
        self._chromium = chromium
        self._cpu_by_pid: dict[int, float] = {}
        self._beats = 0
        self._processes = chromium.processes()
        self._listed_at = -math.inf
        self._sample()
        self._cpu_at_start = sum(self._cpu_by_pid.values())

    @property
    def cpu_s(self) -> float:
        """What the browser had used, since this watchdog began, at the last sample."""
        return sum(self._cpu_by_pid.values()) - self._cpu_at_start

    def beat(self) -> None:
        self._beats += 1

    def update(self) -> int:
        """Samples the browser, and returns the memory of its largest process in MB."""
        if time.monotonic() - self._listed_at > LIST_EVERY_S:
            self._processes, self._listed_at = self._chromium.processes(), time.monotonic()
        return self._sample()

    def _sample(self) -> int:
        largest = 0
        for process in self._processes:
            with suppress(psutil.Error), process.oneshot():
                times = process.cpu_times()
                self._cpu_by_pid[process.pid] = times.user + times.system
                largest = max(largest, process.memory_info().rss)
        return largest // 2**20

    def check_memory(self, stage: Stage) -> Interruption | None:
        if self.update() > MEMORY_MB:
            return Interruption(stage=stage, reason=f"the page took more than {MEMORY_MB} MB of memory")
        return None

    async def watch(self, stage: Stage) -> Interruption:
        """Returns when the stage passes a limit."""
        self.update()
        began = last_beat_cpu = self.cpu_s
        beats, last_beat_time = self._beats, time.monotonic()
        while True:
            await asyncio.sleep(CHECK_EVERY_S)
            if interruption := self.check_memory(stage):
                return interruption
            cpu_s = self.cpu_s
            if beats != self._beats:
                beats, last_beat_cpu, last_beat_time = self._beats, cpu_s, time.monotonic()
            if cpu_s - last_beat_cpu > HANG_CPU_S:
                reason = f"the page hung, using {HANG_CPU_S:g} s of processor time without finishing a frame"
                return Interruption(stage=stage, reason=reason)
            if cpu_s - began > STAGE_CPU_S:
                reason = f"the page used up {STAGE_CPU_S:g} s of processor time"
                return Interruption(stage=stage, reason=reason, is_fault=False)
            if time.monotonic() - last_beat_time > SILENCE_S:
                raise AttemptError(f"The browser gave no sign of life for {SILENCE_S:g} s.")
