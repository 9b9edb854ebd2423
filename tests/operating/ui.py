"""`agentlab ui`, and what its pages would send it."""

import json
import time
from pathlib import Path
from urllib.error import HTTPError, URLError
from urllib.request import Request, urlopen

from agentlab_pipeline.core.shipped import SHIPPED
from tests.operating.processes import Started, free_port
from tests.support.cheap import eventually
from tests.support.command import AGENTLAB

LAUNCH = """mutation($parameters: ExecutionParams!) {
    launchRun(executionParams: $parameters) {
        __typename ... on LaunchRunSuccess { run { id } } ... on PythonError { message } } }"""
RUN = """query($id: ID!) { runOrError(runId: $id) { ... on Run { status eventConnection { events {
    ... on MessageEvent { message } ... on ErrorEvent { error { message stack } } } } } } }"""
BACKFILLS = "{ partitionBackfillsOrError { ... on PartitionBackfills { results { id status } } } }"
CANCEL = "mutation($id: String!) { cancelPartitionBackfill(backfillId: $id) { __typename } }"
UNFINISHED = """{ runsOrError(filter: {statuses: [QUEUED, NOT_STARTED, STARTING, STARTED, CANCELING]}) {
    ... on Runs { results { id } } } }"""
TICKS = """query($sensor: SensorSelector!, $after: Float) { sensorOrError(sensorSelector: $sensor) { ... on Sensor {
    sensorState { ticks(afterTimestamp: $after, statuses: [SKIPPED, SUCCESS]) { id } } } } }"""
REPOSITORY = {"repositoryLocationName": "agentlab", "repositoryName": "__repository__"}


class ServerError(Exception):
    pass


def launch_parameters(job, **configs):
    config = {"ops": {op: {"config": config} for op, config in configs.items()}}
    return {"selector": REPOSITORY | {"jobName": job}, "runConfigData": config}


class Ui(Started):
    def __init__(self, **options):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.headers = {"content-type": "application/json"}
        self.start(**options)

    def start(self, **options):
        super().__init__("ui", "--port", self.port, **options)

    def query(self, query, **variables):
        body = json.dumps({"query": query, "variables": variables}).encode()

        def answer():
            assert self.process.poll() is None
            try:
                with urlopen(Request(f"{self.url}/graphql", body, self.headers)) as reply:
                    return json.load(reply)["data"]
            except HTTPError as error:
                raise ServerError(error.read()) from error
            except (URLError, ConnectionError):
                return None

        return eventually(answer)

    def launch(self, job, **configs):
        result = self.query(LAUNCH, parameters=launch_parameters(job, **configs))["launchRun"]
        assert result["__typename"] == "LaunchRunSuccess", result
        return result["run"]["id"]

    def outcome(self, job, **configs):
        """The status of its run, and its events."""
        run_id = self.launch(job, **configs)

        def ended():
            run = self.query(RUN, id=run_id)["runOrError"]
            return run["status"] in ("SUCCESS", "FAILURE") and (run["status"], run["eventConnection"]["events"])

        return eventually(ended, every_s=1)

    def wait_for_cells(self, count):
        keys = '{ assetNodeOrError(assetKey: {path: ["agent_run"]}) { ... on AssetNode { partitionKeys } } }'
        eventually(lambda: len(self.query(keys)["assetNodeOrError"].get("partitionKeys", ())) >= count, every_s=1)

    def backfills(self, *statuses):
        found = self.query(BACKFILLS)["partitionBackfillsOrError"]["results"]
        return [backfill["id"] for backfill in found if backfill["status"] in statuses]

    def cancel_backfills(self):
        for backfill in self.backfills("REQUESTED"):
            self.query(CANCEL, id=backfill)

    def wait_for_a_tick(self, sensor):
        selector, after = REPOSITORY | {"sensorName": sensor}, time.time()
        eventually(
            lambda: self.query(TICKS, sensor=selector, after=after)["sensorOrError"]["sensorState"]["ticks"], every_s=1
        )

    def wait_until_idle(self):
        eventually(lambda: not self.query(UNFINISHED)["runsOrError"]["results"], every_s=1)


class DagsterDev(Ui):
    def start(self, **options):
        arguments = ("dev", "-w", SHIPPED / "workspace.yaml", "--port", self.port)
        Started.__init__(self, *arguments, program=Path(AGENTLAB).with_name("dagster"), **options)
