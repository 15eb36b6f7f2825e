import math
import random
import struct
from concurrent.futures import ThreadPoolExecutor

import pytest
from generate import generate_program

from rulegen import RulegenError
from rulegen.language.parser import parse
from rulegen.language.spelling import name_text, value_text
from rulegen.language.writer import write
from rulegen.limits import MAX_DEPTH
from rulegen.model import Type, number_text

KEYWORDS = """and or not in is if then else missing true false gives input number category boolean date ask
let term rises falls to decide by first strongest vote rule weight because of counted on seal example
chance text datetime time exact percent sum points odds double every cutoff monotone up down start for
row rows mean sd against contains starts ends with does contain end min round coalesce hour"""
CHARACTERS = "aeinorZ_09 \t\"'`\\#{},:-.\0\x1b\x7f\x85\xa0·²é\u0301٣\u200b\u2028\u202e\ufeff年😀"


def assert_survives(program):
    text = write(program)
    assert parse(text) == program
    assert write(parse(text)) == text


def assert_name_fits_everywhere(name):
    n = name_text(name)
    named = "" if name == "else" else f"rule {n}:"
    as_input = f"""input b: boolean input {n}: number term {n} is {n}: rises 0 to 1
        let r = {n} * {n} decide y by vote {named} if {n} is {n} or not {n} > 1 and 0 < {n} < 1 then 1
        else 0 example {n} = 1 gives y = 1"""
    as_flag = f"input {n}: boolean decide y if {n} then 1 if not {n} and {n} then 1 else 0"
    as_decision = f"decide {n} by vote else 1 let r = chance({n}, 1) example gives {n} = 1, {n} = 1"
    as_text = f"""input {n}: text exact decide y if {n} contains "a" or {n} does not end with "a"
        or {n} = {n} then 1 else 0 [1 row] counted on "t" against {n}"""
    as_number = f"""input {n}: number decide y by sum monotone {n} up start {n}
        if min({n}, {n}) > {n} then {n} decide z: number if y > {n} then {n} else {n}"""
    for text in (as_input, as_flag, as_decision, as_text, as_number):
        assert name in parse(text).types
        assert_survives(parse(text))


@pytest.mark.parametrize("seed", range(80))
def test_writing_and_parsing_lose_nothing(seed):
    assert_survives(generate_program(seed, wide=seed >= 30))


def test_every_keyword_can_be_a_name_or_start_one():
    for word in KEYWORDS.split():
        assert_name_fits_everywhere(word)
        assert_name_fits_everywhere(f"{word}_x")
    assert [word for word in KEYWORDS.split() if name_text(word) != word] == KEYWORDS.split()[:12]


def test_any_name_and_any_text():
    choices = random.Random(0).choices
    for length in [0, *range(1, 5)] * 15:
        assert_name_fits_everywhere("".join(choices(CHARACTERS, k=length)))
        text = "".join(choices(CHARACTERS + "\r\n", k=length + 1))
        assert value_text(text).isprintable()
        assert parse(f"decide y else {value_text(text)}").decision().labels == (text,)


def test_a_name_with_a_line_break_is_refused():
    with pytest.raises(RulegenError, match="line break"):
        name_text("two\nlines")


def test_any_number_is_printed_as_the_number_that_runs():
    numbers = filter(math.isfinite, struct.unpack("300d", random.Random(0).randbytes(2400)))
    for number in [*numbers, 5e-324, 1.7976931348623157e308, 0.1 + 0.2, 1e-9, 1e16]:
        assert parse(f"let x = {number_text(number)} decide y else 1").lets["x"].formula.value == number
    assert list(map(number_text, [30.0, -0.0, 2e-6, 1e-30, 1e22])) == ["30", "0", "0.000002", "1e-30", "1e22"]


def test_a_category_takes_its_type_from_its_values():
    inputs = "input a: category input b: category input c: category"
    program = parse(f'{inputs} decide y if a = "3" and b = 3.0 and c is missing then 1 else 0')
    assert [each.type for each in program.inputs.values()] == [Type.TEXT, Type.INTEGER, Type.CATEGORY]


def test_the_deepest_nesting_survives():
    condition = "x > 0"
    for depth in range(MAX_DEPTH):
        condition = f"x > 1 {'and' if depth % 2 else 'or'} ({condition})"
    conditions = f"if {condition} then 1 if {'not ' * MAX_DEPTH} x > 0 then 1"
    assert_survives(parse(f"input x: number let r = {'-' * MAX_DEPTH}x decide y {conditions} else 0"))


def test_threads_share_the_parser():
    programs = [generate_program(seed, rules=20) for seed in range(6)]
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(parse, list(map(write, programs)))) == programs
