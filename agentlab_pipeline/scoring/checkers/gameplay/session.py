"""One visit to a game: runs the bot's stages in a browser, and gathers what they saw."""

import asyncio
import base64
import json
from pathlib import Path
from typing import Any
from urllib.parse import quote

from playwright.async_api import BrowserContext, CDPSession, Error, JSHandle, Page

from agentlab_pipeline.core.errors import AttemptError
from agentlab_pipeline.scoring.checkers.gameplay.browsers import BrowserPool, Chromium, browser_pool
from agentlab_pipeline.scoring.checkers.gameplay.recording import Interruption, Recording, Stage
from agentlab_pipeline.scoring.checkers.gameplay.server import BOT_PATH, ORIGIN, PAGE_CODE, GameServer, serving
from agentlab_pipeline.scoring.checkers.gameplay.watchdog import Watchdog

STAGES: tuple[Stage, ...] = ("open", "start", "controls", "walls", "pause", "marathon", "ending", "realClock")
MOST_INTERRUPTIONS = 2
MOST_SCREENSHOTS = 20
SETUP_TIMEOUT_MS = 300_000


class Session:
    def __init__(self, server: GameServer, entry: str, real_time: bool) -> None:
        self.screenshots: dict[str, bytes] = {}
        self.found: dict[str, Any] = {"interruptions": [], "cpuS": 0.0}
        self._server = server
        self._settings: dict[str, Any] = {"url": f"{ORIGIN}/{quote(entry)}", "realTime": real_time, "known": None}
        self._stages = list(STAGES)

    async def play(self, pool: BrowserPool) -> None:
        """If the page hangs or crashes, its browser is killed, and the remaining stages get a new one."""
        while self._stages and len(self.found["interruptions"]) < MOST_INTERRUPTIONS:
            async with pool.borrow() as chromium:
                watchdog = Watchdog(chromium)
                context = await self._new_context(chromium)
                survived = await self._run_stages(await context.new_page(), watchdog)
                watchdog.update()
                self.found["cpuS"] += watchdog.cpu_s
                if survived:
                    await context.close()
                else:
                    chromium.kill()

    async def _new_context(self, chromium: Chromium) -> BrowserContext:
        context = await chromium.browser.new_context(
            proxy={"server": self._server.address, "bypass": "<-loopback>"},
            # Up to 1366 px many pages show their layout for tablets, which may hide the buttons.
            viewport={"width": 1440, "height": 960},
            locale="en-US",
            timezone_id="UTC",
            accept_downloads=False,
            service_workers="block",
        )
        context.set_default_timeout(SETUP_TIMEOUT_MS)
        return context

    async def _open_bot(self, page: Page, watchdog: Watchdog) -> JSHandle:
        devtools = await page.context.new_cdp_session(page)

        def receive(message: str) -> None:
            watchdog.beat()
            if finding := json.loads(message):
                self._note(**finding)

        await page.expose_function("agentlabSend", receive)
        await page.expose_function("agentlabScreenshot", lambda name: self._take_screenshot(devtools, name))
        await page.add_init_script(path=PAGE_CODE / "hook.js")
        await page.goto(f"{ORIGIN}{BOT_PATH}host.html")
        return await page.evaluate_handle("settings => makeBot(settings)", self._settings)

    def _note(self, name: str, value: Any, append: bool = False) -> None:
        if append:
            self.found.setdefault(name, []).append(value)
        else:
            self.found[name] = value

    async def _take_screenshot(self, devtools: CDPSession, name: str) -> None:
        if len(self.screenshots) < MOST_SCREENSHOTS:
            reply = await devtools.send(
                "Page.captureScreenshot", {"format": "jpeg", "quality": 70, "optimizeForSpeed": True}
            )
            self.screenshots[name] = base64.b64decode(reply["data"])

    async def _run_stages(self, page: Page, watchdog: Watchdog) -> bool:
        bot = await self._open_bot(page, watchdog)
        while self._stages:
            stage = self._stages.pop(0)
            interruption = await self._run_stage(bot, stage, watchdog)
            if stage != "open" or interruption:
                self._drop_stages_that_cannot_run(stage)
            if interruption:
                self.found["interruptions"].append(interruption)
                return False
        return True

    def _drop_stages_that_cannot_run(self, after: Stage) -> None:
        needed = "controls" if after == "controls" else "start"
        if self._settings["known"] is None or needed not in self.found:
            self._stages.clear()

    async def _run_stage(self, bot: JSHandle, stage: Stage, watchdog: Watchdog) -> Interruption | None:
        work = asyncio.create_task(bot.evaluate("(bot, stage) => bot.run(stage)", stage))
        guard = asyncio.create_task(watchdog.watch(stage))
        try:
            await asyncio.wait([work, guard], return_when=asyncio.FIRST_COMPLETED)
            if not work.done():
                return guard.result()
            result = work.result()
        except Error as error:
            if "closed" in error.message:
                raise AttemptError("The browser was closed while it played.") from error
            reason = "the page crashed" if "crash" in error.message else "the page left or wrecked its window"
            return Interruption(stage=stage, reason=reason)
        finally:
            work.cancel()
            guard.cancel()
        self._settings["known"] = result["known"]
        self.found.setdefault("stageS", {})[stage] = result["seconds"]
        # On a fast machine a stage can end between two checks.
        if interruption := watchdog.check_memory(stage):
            return interruption
        failure = result["error"]
        return Interruption(stage=stage, reason=f"the bot failed: {failure}", is_fault=False) if failure else None


def play(root: Path, entry: str, real_time: bool) -> tuple[Recording, dict[str, bytes]]:
    """Returns what the bot saw, and its screenshots by name in the order taken."""
    pool = browser_pool()
    with serving(root) as server:
        session = Session(server, entry, real_time)
        pool.run(session.play(pool))
        return Recording.model_validate({**session.found, "refused": server.refused}), session.screenshots
