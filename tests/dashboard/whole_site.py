"""Every file of the dashboard for the test's home, with no browser."""

from agentlab_pipeline.dashboard.site import Site
from agentlab_pipeline.dashboard.source import open_source
from agentlab_pipeline.store.home import Home


def whole_site():
    with open_source(Home.from_environment(), served=False) as source:
        return {name: content.decode() for name, content in Site(source).all()}
