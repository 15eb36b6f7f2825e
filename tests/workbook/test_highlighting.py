"""The Pygments lexer agrees with the grammar."""

import re

import pytest
from generate import generate_program
from lark import Lark
from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
from pygments.token import Comment, Error, Keyword, Name, Operator, String

from rulegen.highlighting import KEYWORDS, RulesLexer
from rulegen.language.spelling import name_text
from rulegen.language.writer import write


@pytest.fixture(scope="module")
def grammar(root):
    return Lark((root / "grammar" / "rules.lark").read_text("utf-8"), parser="lalr")


def words_of(terminal):
    """The keywords of a terminal such as /(up|down)\\b/ or /rows?\\b/."""
    found = re.fullmatch(r"\(?([a-z|?]+)\)?\\b", terminal.pattern.value)
    words = found[1].split("|") if found else []
    return {form for word in words for form in (word.rstrip("?"), re.sub(r".\?", "", word))}


def assert_agrees(grammar, text):
    keywords = {each.name for each in grammar.terminals if words_of(each)}
    ours = {at: kind for at, kind, _ in RulesLexer().get_tokens_unprocessed(text)}
    assert Error not in ours.values()
    for token in grammar.parse_interactive(text).iter_parse():
        kind = ours[token.start_pos]
        assert (kind in Keyword or kind is Operator.Word) == (token.type in keywords), (token, token.line)
        assert (kind in Name) == token.type.endswith("NAME"), (token, token.line)


def test_its_words_are_those_of_the_grammar(grammar):
    assert KEYWORDS.keys() == set().union(*map(words_of, grammar.terminals))


def test_each_keyword_as_a_name_wherever_one_may_stand(grammar):
    for n in map(name_text, KEYWORDS):
        assert_agrees(
            grammar,
            f"""input {n}: text exact missing {{"a"}} ask "b" let {n} = -{n} * min({n}, {n}) / ({n} - 1)
            term {n} is {n}: rises 0 to 1, falls 2..3 to 4 decide {n}: number by sum monotone {n} up, {n} down
            start {n} [1 row, mean 2, sd 3] rule {n}: if {n} is not {n} or not {n} then {n} because "c"
            if {n} does not start with "d" and {n} starts with "e" and 1 < {n} <= {n} then {n} weight 2
            counted on "f" against {n} seal "g"
            example {n} = 1, {n} = missing gives {n} = 2024-01-31T18:00""",
        )


def test_examples_and_generated_programs(grammar, examples):
    texts = [path.read_text("utf-8") for path in examples.glob("*/*.rules")]
    for text in [*texts, *(write(generate_program(seed, wide=True, rules=2)) for seed in range(5))]:
        assert_agrees(grammar, text)


def test_pygments_finds_it():
    assert type(get_lexer_for_filename("loans.rules")) is type(get_lexer_by_name("rulegen")) is RulesLexer
    tokens = dict(reversed(each) for each in RulesLexer().get_tokens('let a = floor(b) # "c"\n"# d"'))
    assert [tokens[each] for each in ("floor", '# "c"', '"# d"')] == [
        Name.Builtin,
        Comment.Single,
        String.Double,
    ]
