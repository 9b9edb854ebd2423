"""A task's files, as editors save them."""

import pytest

from agentlab_pipeline.core.errors import BadInputError
from agentlab_pipeline.core.secret_files import is_secret_file, secrets_in_file
from agentlab_pipeline.tasks.material import load_material
from agentlab_pipeline.tasks.task import load_task
from tests.support.made_up import made_up, private_key
from tests.support.tiny_task import tiny_task


def spanish_prompt(content):
    task = tiny_task()
    (task / "prompts").mkdir()
    (task / "prompts/simple.es.md").write_bytes(content)
    return load_material(load_task(str(task))).prompts["simple", "es"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_byte_order_mark_is_not_part_of_the_prompt(encoding):
    text = '<meta charset="latin-1">\r\nAñade “42”.\r\n'
    assert spanish_prompt(text.encode(encoding)) == '<meta charset="latin-1">\nAñade “42”.'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_secrets_are_found_in_each_encoding(encoding):
    assert made_up(24) in secrets_in_file(f"API_KEY={made_up(24)}\n# año\n".encode(encoding))


@pytest.mark.parametrize("content", ["Исправь".encode("cp1251"), "Añade".encode("utf-16"), b"\x81\xff"])
def test_a_prompt_in_another_encoding_is_refused(content):
    with pytest.raises(BadInputError, match=r"simple\.es\.md is not UTF-8"):
        spanish_prompt(content)


def test_a_key_is_found_among_bytes_that_are_no_text():
    assert is_secret_file("bundle.bin", b"\x81\xff" + private_key().encode())
