"""The built-in agent's system prompt. It gives no advice on how to work: that is what the axes vary."""

from agentlab_pipeline.agents.agent import Assignment
from agentlab_pipeline.agents.guidance_text import index_skills, quote_instructions
from agentlab_pipeline.workspace.guidance import instructions_in, skills_in

_IN_THE_FOLDER = "Only the files that you leave there count."
_ANYWHERE = "The files that you leave anywhere on this machine count, but no process that you leave running."


def system_prompt(assignment: Assignment) -> str:
    workspace, folder = assignment.workspace, assignment.folder
    base = (
        f"You are a coding agent. Do the user's task with your tools, in the project folder {folder}. "
        f"{_ANYWHERE if assignment.task.whole_container else _IN_THE_FOLDER} The shell has no internet access. "
        "Nobody can answer questions, and a reply with no tool call ends your work."
    )
    skills = index_skills(skills_in(workspace), folder)
    return "\n\n".join([base, *quote_instructions(instructions_in(workspace)), *skills])
