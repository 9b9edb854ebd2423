"""A few small calls to one model, which show what a sweep would trip on. They are in the ledger like any others."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import closing

from agentlab_pipeline.agents.limits import Limiter, TrialEnded
from agentlab_pipeline.agents.metered_model import MeteredModel
from agentlab_pipeline.agents.pricing import is_paid, worst_case_call_usd
from agentlab_pipeline.agents.providers.client import MAX_TOKENS, CallSignals, Completion, Conversation, ToolSpec
from agentlab_pipeline.agents.providers.listing import look_up_model
from agentlab_pipeline.agents.providers.parameters import why_no_effort
from agentlab_pipeline.agents.providers.wires.registry import open_client
from agentlab_pipeline.core.checkup import Result
from agentlab_pipeline.core.errors import AgentLabError, AttemptError
from agentlab_pipeline.core.model import ModelSpec
from agentlab_pipeline.core.transcript import Notice, Prompt, ToolResult
from agentlab_pipeline.pipeline.models.taskless import taskless_assignment
from agentlab_pipeline.store.lab import Lab
from agentlab_pipeline.store.ledger.admission import Refusal, Reservation
from agentlab_pipeline.store.ledger.meter import LedgerMeter
from agentlab_pipeline.store.records import TrialKey

# Also stands for the cell in the table `spend`.
ACCOUNT = "doctor"
# Of a paid model. It is the least that leaves room for the smallest thinking budget.
_OUTPUT_TOKENS = 1400
# More than the window that Ollama has by default.
_LONG_PROMPT_WORDS = 5000
_SYSTEM = "You are testing a connection. Be brief."
_TOOL = ToolSpec("get_code", "Returns the secret code.", {"type": "object", "properties": {}})


class _TooDearError(Exception):
    pass


def probe_model(lab: Lab, model: ModelSpec, ceiling_usd: float) -> Iterator[Result]:
    paid = is_paid(model)
    yield from _listing(model)
    lab.ledger.set_allowance(ACCOUNT, lab.ledger.balance(ACCOUNT).spent_usd + ceiling_usd + 1e-9)
    reservation = Reservation(TrialKey(ACCOUNT, 1, 1), ACCOUNT, model.provider, ACCOUNT, ceiling_usd, paid, False)
    meter = lab.ledger.admit(reservation, 0)
    if isinstance(meter, Refusal):
        raise AgentLabError("Another `doctor --model` is running. Try again when it has ended.")
    if paid:
        model = model.model_copy(update={"max_output_tokens": min(model.max_output_tokens, _OUTPUT_TOKENS)})
    try:
        yield from _Probe(lab, model, meter, ceiling_usd).results()
    finally:
        meter.close("finished")
    unanswered = f", and up to ${meter.unsettled_usd:.4f} for calls that got no reply" * bool(meter.unsettled_usd)
    yield Result("spent", "ok", f"${meter.spent_usd:.4f}{unanswered}")


def _listing(model: ModelSpec) -> Iterator[Result]:
    listing = look_up_model(model)
    if listing.status != "listed":
        yield Result("model list", "fault" if listing.status == "not_listed" else "note", listing.detail)
    elif listing.retires_at:
        yield Result("model list", "note", f"It is listed, and retires on {listing.retires_at}.")
    else:
        yield Result("model list", "ok", "listed")
    if listing.context_window and listing.context_window < model.context_window:
        sizes = f"The server has {listing.context_window:,} tokens, not {model.context_window:,}."
        yield Result("stated window", "fault", f"{sizes} Give it more, or lower the model's `context_window`.")


class _Probe:
    def __init__(self, lab: Lab, model: ModelSpec, meter: LedgerMeter, ceiling_usd: float) -> None:
        self._lab, self._model, self._meter, self._ceiling_usd = lab, model, meter, ceiling_usd
        self._efforts = [effort for effort in model.efforts if not why_no_effort(model.id, model, effort)]
        self._effort = "high" if "high" in self._efforts else model.efforts[0]
        self._warnings: list[str] = []
        self._has_streamed = False

    def results(self) -> Iterator[Result]:
        conversation = _asking("Call get_code. Then say the code that it returns.", _TOOL)
        try:
            first = self._call(conversation, self._effort)
        except (AttemptError, TrialEnded, _TooDearError) as failure:
            yield Result("first call", "fault", str(failure))
            return
        yield from self._tool_use(conversation, first)
        if self._has_streamed:
            yield Result("streaming", "ok", "replies are streamed")
        else:
            yield Result("streaming", "note", "The reply came whole, so a long one looks like a silent server.")
        yield _usage(first)
        yield self._window()
        for effort in (effort for effort in self._efforts if effort != self._effort):
            name = f"effort {effort}"
            answer = self._try(name, _asking("Say OK."), effort)
            yield answer if isinstance(answer, Result) else Result(name, "ok", "accepted")
        yield from (Result("warning", "note", warning) for warning in dict.fromkeys(self._warnings))

    def _tool_use(self, conversation: Conversation, first: Completion) -> Iterator[Result]:
        calls = first.reply.tool_calls
        if not calls and first.reply.stop_reason == MAX_TOKENS:
            yield Result("tool call", "note", "The reply reached this check's output limit before any call.")
            return
        if not calls or any(call.malformed is not None for call in calls):
            advice = "Its server or chat template may be dropping the tools, and then no agent can work."
            yield Result("tool call", "fault", f"The model made no usable tool call. {advice}")
            return
        yield Result("tool call", "ok", f"it called {calls[0].name}")
        code = str(secrets.randbelow(9000) + 1000)
        conversation.add(first)
        for call in calls:
            conversation.add(ToolResult(call_id=call.id, name=call.name, output=code))
        answer = self._try("tool result", conversation, self._effort)
        if isinstance(answer, Result):
            yield answer
        elif code in answer.reply.text:
            yield Result("tool result", "ok", "the model read it")
        else:
            yield Result("tool result", "note", "It was accepted, but the model did not repeat it. It may not see it.")

    def _window(self) -> Result:
        words = min(_LONG_PROMPT_WORDS, (self._model.context_window - self._model.max_output_tokens) // 3)
        filler = " ".join("abcdefg"[number % 7] for number in range(words))
        answer = self._try("window", _asking(f"{filler}\n\nIgnore those letters, and say OK."), self._effort)
        if isinstance(answer, Result):
            return answer
        if not (answer.usage and answer.usage.input_tokens):
            return Result("window", "note", "The server counts no tokens, so dropped history would not be noticed.")
        if answer.usage.input_tokens < words:
            counts = f"The server counted {answer.usage.input_tokens:,} tokens in {words:,} words, so it cuts prompts."
            return Result("window", "fault", f"{counts} Give it a larger window; for Ollama, OLLAMA_CONTEXT_LENGTH.")
        return Result("window", "ok", f"a prompt of {answer.usage.input_tokens:,} tokens arrived whole")

    def _try(self, name: str, conversation: Conversation, effort: str) -> Completion | Result:
        try:
            return self._call(conversation, effort)
        except _TooDearError as too_dear:
            return Result(name, "note", str(too_dear))
        except (AttemptError, TrialEnded) as failure:
            return Result(name, "fault", str(failure))

    def _call(self, conversation: Conversation, effort: str) -> Completion:
        assignment = taskless_assignment(self._lab, self._model, effort, self._meter, ACCOUNT, self._ceiling_usd)
        worst = worst_case_call_usd(self._model, assignment.cell.brief.request, input_tokens=conversation.token_bound)
        if (needed := self._meter.spent_usd + self._meter.unsettled_usd + worst) > self._ceiling_usd:
            raise _TooDearError(f"Not tried: it could pass the ceiling. It needs --max-spend {needed + 0.005:.2f}.")

        def send(timeout_s: float, signals: threading.Event) -> Completion:
            assert isinstance(signals, CallSignals)
            heard = signals.heard

            def note_streaming() -> None:
                self._has_streamed = True
                heard()

            signals.heard = note_streaming
            return client.complete(conversation, timeout_s, signals)

        with closing(open_client(assignment.cell, seed=0)) as client:
            completion = MeteredModel(assignment, Limiter(assignment)).complete(send, conversation.token_bound)
        self._warnings += [event.text for event in assignment.transcript if isinstance(event, Notice)]
        return completion


def _asking(text: str, *tools: ToolSpec) -> Conversation:
    conversation = Conversation(_SYSTEM, tools)
    conversation.add(Prompt(role="user", text=text))
    return conversation


def _usage(completion: Completion) -> Result:
    usage = completion.usage
    if usage is None or completion.usage_is_partial:
        return Result("usage", "note", "The server gives no full token counts, so a call costs its worst case.")
    return Result("usage", "ok", f"{usage.input_tokens:,} tokens in and {usage.output_tokens:,} out")
