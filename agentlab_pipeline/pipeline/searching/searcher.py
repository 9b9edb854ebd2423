"""One launch of a search: which trials to start as workers come free, and when to stop."""

import math
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field, replace

from agentlab_pipeline.analysis.search.records import Choice, Progress
from agentlab_pipeline.analysis.search.rounds import STOPS, next_round
from agentlab_pipeline.analysis.search.standing import standing_of
from agentlab_pipeline.core.blobs import digest_of
from agentlab_pipeline.core.errors import AgentLabError
from agentlab_pipeline.findings.search.view import Key, Results, SearchView, chosen_by_score
from agentlab_pipeline.pipeline.running.agent_stage import predict_refusal
from agentlab_pipeline.pipeline.running.disk import lack_of_room
from agentlab_pipeline.pipeline.running.request import TrialRequest, endpoint_of
from agentlab_pipeline.pipeline.searching.cells import ChangedError, SearchCells
from agentlab_pipeline.pipeline.searching.failures import keeps_failing, set_aside
from agentlab_pipeline.pipeline.searching.stored import StoredTrials
from agentlab_pipeline.store.grids import RegisteredGrid
from agentlab_pipeline.store.lab import Lab
from agentlab_pipeline.store.ledger.accounts import grid_account, how_to_allow
from agentlab_pipeline.store.search_rounds import ChosenTrial, SearchRound, SearchStop

_AGAIN = "Launch it again to go on."


@dataclass(frozen=True)
class Step:
    """With neither requests nor a stop, ask again when a trial has ended."""

    requests: list[TrialRequest] = field(default_factory=list)
    stop: SearchStop | None = None
    reason: str = ""


class _StopError(Exception):
    def __init__(self, stop: SearchStop, reason: str) -> None:
        self.stop, self.reason = stop, reason


def refuse_without_allowance(lab: Lab, grid: RegisteredGrid) -> None:
    """A search must be able to start any of its configurations. Free and synthetic ones need no allowance."""
    assert grid.search
    account, reserve = grid_account(grid.name), grid.search.largest_reserve_usd
    allowance = lab.ledger.balance(account).allowance_usd
    if allowance is None and reserve and not grid.search.synthetic:
        raise AgentLabError(f"Nothing paid starts without an allowance. Give one with {how_to_allow(account)}.")
    if allowance is not None and allowance < reserve:
        raise AgentLabError(
            f"The allowance of ${allowance:,.2f} has no room for the dearest trial's whole budget plus one call"
            f" (${reserve:,.2f}). Raise it with {how_to_allow(account)}."
        )


class Searcher:
    """It keeps nothing that is not stored, so a new one goes on where a killed one ended."""

    def __init__(self, lab: Lab, launched: RegisteredGrid, launched_at: float) -> None:
        assert launched.search
        self._lab, self._launched, self._launched_at, self._space = lab, launched, launched_at, launched.search
        self._trials, self._cells = StoredTrials(lab), SearchCells(lab, launched)
        self._awaited: list[Key] = []

    def step(self, workers: int, busy: Set[Key], failed: Mapping[Key, str]) -> Step:
        """`busy` have a run, and `failed` are given up for this launch, each with its reason."""
        with self._lab.lock(f"search-{digest_of(self._launched.name.encode())[:16]}"):
            grid = self._lab.grids.get(self._launched.name)
            if grid.search_stamp != self._launched.search_stamp:
                reason = f"The search stopped because its grid has changed since it was launched. {_AGAIN}"
                if not busy and grid.search:
                    self._record(grid, self._round(grid, None, Progress(), 0), stop="changed", reason=reason)
                return Step() if busy else Step(stop="changed", reason=reason)
            return self._step(grid, workers - len(busy), busy, failed) if workers > len(busy) else Step()

    def _step(self, grid: RegisteredGrid, free: int, busy: Set[Key], failed: Mapping[Key, str]) -> Step:
        # A worker may die between storing a score and saying so.
        self._trials.update(grid, also=(cell_id for cell_id, _ in self._awaited))
        view = SearchView(grid, chosen_by_score(self._lab.grids.all()))
        lacking = self._trials.lacking(view.chosen)
        failed = {key: failed[key] for key in lacking if key in failed and key not in busy}
        self._awaited = [key for key in lacking if key not in failed]
        results = self._trials.results()
        failed |= dict.fromkeys(self._without_score(grid, results), f"They have no {results.metric} score.")
        progress = self._progress(view, results, failed)
        requests: list[TrialRequest] = []
        try:
            if full := lack_of_room(self._lab.home):
                return Step() if busy else Step(stop="failing", reason=full)
            requests, refusal = self._resumed([key for key in self._awaited if key not in busy], free)
            if refusal:
                raise refusal
            if free > len(requests):
                self._check_health(view, failed)
                requests += self._choose(view, progress, free - len(requests), failed)
        except _StopError as stopped:
            if not (busy or requests):
                state = self._round(grid, view, progress, free, failed)
                self._record(grid, state, stop=stopped.stop, reason=stopped.reason)
                return Step(stop=stopped.stop, reason=stopped.reason)
        return Step(requests)

    def _without_score(self, grid: RegisteredGrid, results: Results) -> list[Key]:
        """This launch's trials whose checks were skipped. They cost as much as any, and teach nothing."""
        rounds = (decided for decided in grid.rounds if decided.decided_at.timestamp() >= self._launched_at)
        keys = ((trial.cell_id, trial.repeat) for decided in rounds for trial in decided.trials)
        return [key for key in keys if key in results.by_trial and results.by_trial[key][0] is None]

    def _progress(self, view: SearchView, results: Results, failed: Mapping[Key, str]) -> Progress:
        progress = view.progress(results, self._awaited, failed)
        aside = set_aside(view.search, progress, [slot for key in failed for slot in view.slots_of(key)])
        balance = self._lab.ledger.balance(grid_account(view.grid.name), synthetic=self._space.synthetic)
        # The ledger starts a trial only while its worst case fits, so the last of an allowance cannot be spent.
        usable = math.inf if balance.allowance_usd is None else balance.allowance_usd - self._space.largest_reserve_usd
        blocked = [*progress.blocked, *aside]
        return replace(progress, blocked=blocked, allowance=max(0, usable), left=usable - balance.spent_usd)

    def _resumed(self, keys: list[Key], most: int) -> tuple[list[TrialRequest], _StopError | None]:
        """Of the trials that were chosen before and have no run, those that can start, and why another cannot."""
        requests: list[TrialRequest] = []
        stopped = None
        for request in map(self._request, keys):
            if len(requests) == most:
                break
            if (refusal := predict_refusal(self._lab, request)) is None:
                requests.append(request)
            else:
                stopped = _halted(refusal.reason) if refusal.kind == "halted" else self._spent()
        return requests, stopped

    def _check_health(self, view: SearchView, failed: Mapping[Key, str]) -> None:
        # Going on without one provider would spend the allowance on a search among the others.
        halts = self._lab.ledger.halts()
        for endpoint in halts.keys() & set(map(endpoint_of, view.grid.models)):
            raise _halted(halts[endpoint])
        awaited = set(self._awaited)
        if keeps_failing([key for key in view.chosen if key not in awaited], failed):
            raise _failing(failed)

    def _choose(
        self, view: SearchView, progress: Progress, wanted: int, failed: Mapping[Key, str]
    ) -> list[TrialRequest]:
        decided = next_round(view.search, progress, wanted)
        if decided.stop == "exhausted" and failed and not any(trial.score is not None for trial in progress.trials):
            raise _failing(failed)
        if decided.stop:
            raise self._spent() if decided.stop == "spent" else _StopError(decided.stop, decided.reason)
        if not decided.trials:
            return []
        if progress.left < 0 and self._space.largest_reserve_usd:
            # A trial of unknown cost looks free to the search.
            raise self._spent()
        try:
            trials = tuple(self._stored(view, choice) for choice in decided.trials)
        except ChangedError as error:
            raise _StopError("changed", f"The search stopped. {error} {_AGAIN}") from None
        self._record(view.grid, self._round(view.grid, view, progress, wanted, failed), trials=trials)
        # Two configurations may share a cell, whose trial then serves both.
        keys = dict.fromkeys((trial.cell_id, trial.repeat) for trial in trials)
        return [self._request(key) for key in keys if key not in self._awaited]

    def _stored(self, view: SearchView, choice: Choice) -> ChosenTrial:
        cell, member = self._cells.add(choice.configuration, choice.task)
        return ChosenTrial(
            cell_id=cell.id,
            epoch=self._lab.trials.history(cell.id).newest_epoch,
            repeat=view.grid.first_repeat + choice.repeat,
            task=view.search.tasks[choice.task],
            configuration=dict(view.search.configurations[choice.configuration]),
            purpose=choice.purpose,
            reason=choice.reason,
            expected_usd=choice.expected_cost,
            member=member,
        )

    def _round(
        self, grid: RegisteredGrid, view: SearchView | None, progress: Progress, wanted: int, failed: Iterable[Key] = ()
    ) -> SearchRound:
        assert grid.search and grid.search_stamp
        standing = view and standing_of(view.search, progress)
        balance = self._lab.ledger.balance(grid_account(grid.name), synthetic=grid.search.synthetic)
        return SearchRound(
            stamp=grid.search_stamp,
            seed=grid.seed,
            allowance_usd=balance.allowance_usd,
            spent_usd=balance.spent_usd,
            wanted=wanted,
            in_flight=tuple(self._awaited),
            given_up=tuple(failed),
            n_results=sum(trial.score is not None for trial in progress.trials),
            in_the_running=len(standing.in_the_running if standing else grid.search.configurations),
            leader=dict(view.search.configurations[standing.winner]) if view and standing else None,
            probability=standing.probability if standing else None,
        )

    def _record(self, grid: RegisteredGrid, state: SearchRound, **decision: object) -> None:
        decided, ignored = state.model_copy(update=decision), {"decided_at", "wanted"}
        # A stop is stored once, however often the search is asked.
        if not (
            decided.stop
            and grid.rounds
            and grid.rounds[-1].model_dump(exclude=ignored) == decided.model_dump(exclude=ignored)
        ):
            self._lab.grids.add_round(grid.name, decided)
            self._lab.ledger.record_change(None, *(trial.cell_id for trial in decided.trials))

    def _request(self, key: Key) -> TrialRequest:
        return TrialRequest(key[0], self._launched.name, key[1], launched_at=self._launched_at)

    def _spent(self) -> _StopError:
        reserve = f"${self._space.largest_reserve_usd:,.2f}"
        return _StopError(
            "spent",
            f"{STOPS['spent']} It leaves up to {reserve}, a trial's worst case. A higher one goes on from here.",
        )


def _halted(reason: str) -> _StopError:
    return _StopError("halted", f"The search stopped because a provider is halted. {reason}")


def _failing(failed: Mapping[Key, str]) -> _StopError:
    return _StopError("failing", f"The search stopped because its trials keep failing: {list(failed.values())[-1]}")
