"""The gateway on each wire, with the real SDKs as the programs.

They run in this process, which spares each test their import, while a command in the real sandbox stands for them.
"""

import json
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import anthropic
import httpx2
import openai
import pytest

from agentlab_pipeline.agents.agent import AgentClock
from agentlab_pipeline.agents.gateway.conventions import Conventions
from agentlab_pipeline.agents.gateway.serving import Launch
from agentlab_pipeline.agents.pricing import worst_case_call_usd
from agentlab_pipeline.agents.programs.program import ProgramAgent
from agentlab_pipeline.agents.providers.wires.event_stream import read_events
from agentlab_pipeline.core.errors import AttemptError, StoppedError
from agentlab_pipeline.core.stopping import in_background
from agentlab_pipeline.core.transcript import Ending
from agentlab_pipeline.workspace.sandbox import Mount
from agentlab_pipeline.workspace.sandbox.handover import Handover
from tests.support import sdk_programs
from tests.support.mock_provider import Fault, Say, Tokens, by_turn, call
from tests.support.sdk_programs import PROGRAMS

DONE = Say("Done.")
LS = replace(call("shell", command="ls"), text="Looking.", thinking="First a look.")
PROVIDERS = {"anthropic": "anthropic", "chat": "local", "responses": "openai"}
HELLO = [{"role": "user", "content": "Hello"}]
BROKEN = (httpx2.HTTPError, openai.APIConnectionError, anthropic.APIConnectionError)

every_wire = pytest.mark.parametrize("wire", PROGRAMS)
streamed_and_whole = pytest.mark.parametrize("stream", [True, False], ids=["streamed", "whole"])


class Agent(ProgramAgent):
    name = title = "sdk"
    version = 1
    wires = tuple(PROGRAMS)

    def launch(self, assignment, base_url, wire):
        return Launch(["sh", "-c", "until [ -e over ]; do sleep 0.01; done"])


@pytest.fixture
def wire():
    return "chat"


@pytest.fixture
def gateway(trial, wire, monkeypatch):
    """`.serve(act)` runs the trial, with `act(program)` as its program, which then reports success."""

    def prepare(script, conventions=Agent.conventions, **settings):
        done = trial(script, PROVIDERS[wire], **settings)

        def serve(act):
            listener, agent = socket.create_server(("127.0.0.1", 0)), Agent()
            monkeypatch.setattr(Handover, "listeners_in", lambda *_: [listener])
            agent.conventions, done.url = conventions, f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
            program = PROGRAMS[wire](done.url)
            acting = in_background(lambda: act(program), "program")
            acting.add_done_callback(lambda _: (done.workspace / "over").touch())
            try:
                done.ending = agent.run(done.assignment)
            finally:
                acting.exception()
                program.sdk.close()
            done.value = acting.result() if done.ending == Ending.FINISHED else None
            return done

        done.serve = serve
        return done

    return prepare


def outline(done, parent=None):
    events = [event for event in done.assignment.transcript if event.parent_call_id == parent]
    return [event.output if event.type == "tool_result" else event.text for event in events if event.type != "notice"]


def at_once(times, work):
    with ThreadPoolExecutor(times) as pool:
        return list(pool.map(work, range(times)))


def assert_exact_bill(done):
    assert done.meter.spent_usd == pytest.approx(done.mock.billed_usd) and not done.meter.unsettled
    assert sum(reply.bill.cost_usd for reply in done.events("reply")) == pytest.approx(done.mock.billed_usd)


@every_wire
@streamed_and_whole
def test_calls_are_metered_and_recorded_and_what_the_program_drops_is_put_back(gateway, stream):
    done = gateway([LS, replace(LS, thinking="Again."), DONE]).serve(lambda program: program.work(stream=stream))

    assert done.value.text == "Done."
    assert outline(done) == ["Be brief.", "Build it.", "Looking.", "ran call_0_0", "Looking.", "ran call_1_0", "Done."]
    assert [result.name for result in done.events("tool_result")] == ["shell", "shell"]
    last = done.mock.requests[-1]
    history = json.dumps(last.messages)
    assert history.index("First a look.") < history.index("ran call_0_0") < history.index("Again.")
    assert last.body["model"] == "mock-model" and last.turn == 2 and "unused" not in str(last.headers)
    assert_exact_bill(done)


@every_wire
def test_a_program_gets_the_reply_that_it_would_get_directly(gateway, wire):
    def both(program):
        through = [program.ask(HELLO, stream, stream_options={"include_usage": True}).raw for stream in (True, False)]
        done.mock.requests.clear()
        direct = PROGRAMS[wire](done.mock.url.removesuffix("/v1") if wire == "anthropic" else done.mock.url)
        with direct.sdk:
            return through, [direct.ask(HELLO, s, stream_options={"include_usage": True}).raw for s in (True, False)]

    done = gateway([replace(LS, model="served", upstream="Somewhere")])
    through, direct = done.serve(both).value

    assert through == direct and "First a look." in json.dumps(through)


@every_wire
def test_one_document_reaches_a_streaming_program_as_a_stream(gateway):
    heard = gateway([replace(LS, plain_json=True)]).serve(lambda program: program.ask(HELLO)).value

    assert (heard.text, heard.calls) == ("Looking.", [("call_0_0", "shell", {"command": "ls"})])


@every_wire
def test_events_arrive_before_the_reply_ends_and_a_hang_up_is_still_settled(gateway):
    def hang_up(program):
        with program.events(HELLO) as events:
            next(iter(events))
            return done.mock.requests[0].delivered

    done = gateway([replace(LS, delay_between_events_s=0.04)])

    assert done.serve(hang_up).value is False
    assert_exact_bill(done)


@every_wire
def test_other_requests_are_answered_locally(gateway, wire):
    path = {"anthropic": "/messages", "chat": "/chat/completions", "responses": "/responses"}[wire]

    def act(program):
        program.work()
        with httpx2.Client(base_url=done.url, trust_env=False, verify=False) as http:
            others = [http.post("/files", content=b"{}"), http.head("/"), http.post(path, content=iter([b"[", b"]"]))]
        return [model.id for model in program.sdk.models.list()], [other.status_code for other in others]

    done = gateway([DONE])

    assert done.serve(act).value == (["mock-model"], [404, 404, 400]) and len(done.mock.requests) == 1


def test_calls_run_side_by_side_and_the_step_limit_is_exact(gateway):
    together = threading.Barrier(5, timeout=30)

    def script(_):
        together.wait()
        return replace(DONE, delay_s=0.1)

    done = gateway(script, limits={"step_limit": 5})
    done.serve(lambda program: at_once(12, lambda _: program.ask(HELLO)))

    assert (done.ending, len(done.mock.requests), done.mock.most_at_once) == (Ending.STEP_LIMIT, 5, 5)
    assert_exact_bill(done)


def test_calls_side_by_side_stay_within_what_was_reserved(gateway):
    covered = []

    def script(_):
        covered.append(done.meter.covered_usd)
        return Say("Done.", tokens=Tokens(output=8000), delay_s=0.03)

    done = gateway(script, limits={"budget_usd": 0.5}, model={"context_window": 20_000, "max_output_tokens": 8000})
    done.serve(lambda program: at_once(16, lambda _: program.ask(HELLO)))

    cell = done.assignment.cell
    assert done.ending == Ending.BUDGET and done.mock.most_at_once > 1
    assert 0.5 <= done.mock.billed_usd <= max(covered) <= 0.5 + worst_case_call_usd(cell.model, cell.brief.request)
    assert_exact_bill(done)


@every_wire
def test_a_failure_before_the_first_output_is_retried_unseen(gateway):
    done = gateway([Fault(429), Say(cut="error"), DONE]).serve(lambda program: program.work())

    assert outline(done) == ["Be brief.", "Build it.", "Done."] and len(done.notices("retry")) == 2


@every_wire
@pytest.mark.parametrize("failure", [{"cut": "end"}, {"stop": "out_of_order"}], ids=["cut", "unknown finish"])
def test_a_reply_that_breaks_off_may_be_asked_for_again_as_the_same_step(gateway, failure):
    def act(program):
        with pytest.raises(BROKEN):
            list(program.events(HELLO))
        return program.ask(HELLO)

    done = gateway([replace(LS, **failure), DONE], limits={"step_limit": 1}).serve(act)

    assert done.ending == Ending.FINISHED and outline(done) == ["Be brief.", "Hello", "Done."]
    assert done.meter.covered_usd >= done.mock.billed_usd - 1e-12 and len(done.meter.worst_cases) == 2


def ask_once(program):
    program.ask(HELLO)


def ask_for_ever(program):
    for _ in range(10):
        with suppress(*BROKEN):
            program.ask(HELLO)


def run_the_part(program):
    with suppress(*BROKEN):
        program.ask(HELLO)
    program.ask([*HELLO, *program.turn(sdk_programs.Heard("", [("call_1_0", "shell", {})], {}))])


@pytest.mark.parametrize(
    ("then", "words"), [(ask_once, "ask again"), (ask_for_ever, "5 times in a row"), (run_the_part, "ran a tool call")]
)
def test_a_broken_reply_is_never_the_agents_result(gateway, then, words):
    done = gateway([DONE, replace(LS, cut="drop")])
    with pytest.raises(AttemptError, match=words):
        done.serve(lambda program: (program.ask(HELLO), then(program)))
    assert done.meter.covered_usd >= done.mock.billed_usd


def test_a_program_that_stops_waiting_for_a_retry_has_no_result(gateway):
    def act(program):
        program.ask(HELLO)
        in_background(lambda: program.ask(HELLO), "impatient")
        while not done.notices("retry"):
            time.sleep(0.01)

    done = gateway([DONE, Fault(503, retry_after=50)])
    with pytest.raises(AttemptError, match="did not wait"):
        done.serve(act)


def test_success_after_a_rejection_is_no_finish(gateway):
    done = gateway([LS, Fault(400, "Too much.", code="context_length_exceeded")])

    def act(program):
        with pytest.raises(openai.BadRequestError) as raised:
            program.work()
        done.code = raised.value.code

    assert (done.serve(act).ending, done.code) == (Ending.CONTEXT_OVERFLOW, "context_length_exceeded")


def test_a_stop_ends_open_calls_and_back_off(gateway):
    def script(request):
        if request.number == 3:
            done.assignment.stop.set()
        return Fault(429, retry_after=60) if request.number % 2 == 0 else Say(delay_s=300)

    done = gateway(script)
    with pytest.raises(StoppedError):
        done.serve(lambda program: at_once(4, lambda _: program.ask(HELLO)))
    assert len(done.mock.requests) == 4 and done.meter.covered_usd >= done.mock.billed_usd


def test_the_clock_leaves_out_each_moment_once(monkeypatch):
    now = [0.0]
    monkeypatch.setattr("agentlab_pipeline.agents.agent.time", type("Time", (), {"monotonic": lambda: now[0]}))
    clock = AgentClock()
    now[0] = 10
    with clock.paused():
        now[0] = 12
        with clock.paused():
            now[0] = 15
            assert clock.elapsed_s == 10
            clock.discount(7)
        now[0] = 16
    now[0] = 20
    assert clock.elapsed_s == 12
    clock.discount(5)
    clock.discount(2)
    assert clock.elapsed_s == 8


@every_wire
def test_titles_compactions_and_sub_agents_leave_the_main_conversation_whole(gateway):
    def script(request):
        if not request.tool_names:
            return Say("Summary." if request.turn else "A title.")
        if request.prompt == "Count the pieces.":
            return by_turn(LS, Say("Seven."))(request)
        return DONE if request.prompt == "Summary." else call("task", job="Count the pieces.")

    def act(program):
        program.ask([program.user("Build it.")], system="Write a title.", tools=())
        history = [program.user("Build it.")]
        history += program.turn(program.ask(history))
        program.work("Count the pieces.")
        summary = program.ask([*history, program.user("Sum up.")], tools=()).text
        program.work(summary)

    done = gateway(script).serve(act)

    assert outline(done) == ["Be brief.", "Build it.", "", "ran call_1_0", "Summary.", "Done."]
    assert outline(done, "side-1") == ["Write a title.", "Build it.", "A title."]
    assert outline(done, "call_1_0") == ["Be brief.", "Count the pieces.", "Looking.", "ran call_2_0", "Seven."]
    assert outline(done, "side-2") == ["Sum up.", "Summary."]
    assert_exact_bill(done)


def test_sub_agents_side_by_side_keep_their_own_events(gateway):
    jobs = Say(calls=tuple(("task", {"prompt": f"Job {number}."}) for number in range(4)))

    def act(program):
        heard = program.ask(HELLO)
        at_once(4, lambda number: program.work(f"You are a helper. Job {number}."))
        program.ask([*HELLO, *program.turn(heard)])

    def script(request):
        return by_turn(jobs if request.prompt == "Hello" else LS, Say(request.prompt))(request)

    done = gateway(script, Conventions(subagent_tool=("task", "prompt"))).serve(act)

    for number in range(4):
        _, prompt, _, _, answer = outline(done, f"call_0_{number}")
        assert prompt == answer == f"You are a helper. Job {number}."
    assert len(outline(done)) == 8


def test_an_agent_with_no_tools_has_a_main_conversation_and_a_repeated_prompt_is_new(gateway):
    def act(program):
        history = list(HELLO)
        for _ in range(3):
            history += [*program.turn(program.ask(history, tools=())), program.user("Go on.")]

    assert outline(gateway([DONE]).serve(act)) == ["Be brief.", "Hello", "Done.", "Go on.", "Done.", "Go on.", "Done."]


def test_a_system_prompt_that_changes_starts_no_other_conversation(gateway):
    def act(program):
        history = [*HELLO, *program.turn(program.ask(HELLO, system="Step 1.", tools=())), program.user("Go on.")]
        program.ask(history, system="Step 2.", tools=())

    assert outline(gateway([DONE]).serve(act)) == ["Step 1.", "Hello", "Done.", "Step 2.", "Go on.", "Done."]


def test_results_are_recorded_where_the_program_has_its_own_ids(gateway):
    def act(program):
        heard = program.ask(HELLO)
        program.ask([*HELLO, *program.turn(heard._replace(calls=[("mine", "shell", {})]))])

    done = gateway([LS, DONE]).serve(act)

    assert [(result.call_id, result.output) for result in done.events("tool_result")] == [("call_0_0", "ran mine")]
    assert done.mock.requests[1].messages[2]["reasoning_content"] == "First a look."


@pytest.mark.thorough
@every_wire
def test_an_sdk_in_the_sandbox_reaches_the_gateway(trial, wire):
    class Inside(Agent):
        def launch(self, assignment, base_url, wire):
            program = f"from sdk_programs import *; PROGRAMS[{wire!r}]({base_url!r}).work()"
            mounts = [Mount(Path(openai.__file__).parents[1], "/opt/sdks")]
            files = {"/tmp/sdk_programs.py": Path(sdk_programs.__file__).read_text()}
            return Launch(["python3", "-c", program], {"PYTHONPATH": "/opt/sdks:/tmp"}, mounts=mounts, files=files)

    done = trial([LS, DONE], PROVIDERS[wire])

    assert Inside().run(done.assignment) == Ending.FINISHED and outline(done)[-2:] == ["ran call_0_0", "Done."]
    assert_exact_bill(done)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("size", [1, 7, 1000])
def test_a_stream_is_read_however_it_is_cut_up(end, size):
    text = ': comment\n\nevent: a\ndata: {"a":\ndata: "é\u2028"}\n\nid: 1\ndata:{"b": 2}\n\ndata: [DONE]\n\ndata: x\n\n'
    content = text.replace("\n", end).encode()
    response = httpx2.Response(200, content=(content[at : at + size] for at in range(0, len(content), size)))

    assert list(read_events(response=response)) == [{"a": "é\u2028"}, {"b": 2}]


@every_wire
def test_one_connection_to_the_provider_serves_call_after_call(gateway):
    threads = set()

    def script(request):
        threads.add(threading.current_thread())
        return by_turn(LS, LS, DONE)(request)

    assert gateway(script).serve(lambda program: program.work()).value.text == "Done." and len(threads) == 1
