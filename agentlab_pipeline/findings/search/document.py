"""Puts a search's answer into the JSON of a grid's findings."""

from agentlab_pipeline.analysis.document import Document


def with_search(document: Document, search: Document | None) -> Document:
    """The pick becomes the suite's recommendation, so that a program which reads only that gets the answer."""
    if search and search["winner"] and document.get("suite"):
        pick = search["in_the_running"][0] | {name: search[name] for name in ("score", "ci_low", "ci_high")}
        document = document | {"suite": document["suite"] | {"recommendation": pick}}
    return document | {"search": search}


def without_recommendations(document: Document) -> Document:
    """Of a task's or a suite's document, whose own choice rests on only a few of the search's trials."""
    return document | {"findings": [said for said in document["findings"] if said["kind"] != "recommendation"]}
