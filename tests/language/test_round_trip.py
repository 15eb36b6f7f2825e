import pytest
from generate import generate_program

from rulegen.language.parser import parse
from rulegen.language.writer import write


@pytest.mark.parametrize("seed", range(100))
def test_writing_and_parsing_lose_nothing(seed):
    program = generate_program(seed)
    text = write(program)
    assert parse(text) == program
    assert write(parse(text)) == text
