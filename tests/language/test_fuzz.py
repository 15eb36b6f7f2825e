"""Any text gives a model or a RulegenError. For a long run, set RULEGEN_FUZZ to a number of texts."""

import os
import random
import re

from generate import generate_program

from rulegen import RulesError
from rulegen.language.formatting import formatted
from rulegen.language.parser import parse
from rulegen.language.writer import write
from rulegen.model.seal import seal_of

TOKEN = re.compile(r'"(?:[^"\\\n]|\\.)*"|`[^`\n]*`|[\w.-]+|[<>!]=|\s+|.')
WORDS = r"""and or not in is if then else missing true gives input let term decide example rule weight because
counted on seal of by vote rises to category date chance ( ) { } [ ] , : = != < <= > .. + - * / 0 -0 3.0 0.5
1e308 1e-320 1e999 9007199254740993 2024-01-01 0000-00-00 "" "\ud800" "\u0000" `` `else` `1` ` " \ # ٣ ² ·"""
SPARE = [*WORDS.split(), "\0", "\r", "\x0c", "\x85", "\u2028", "\ufeff", "\ud800"]


def mutated(tokens, chance):
    tokens = list(tokens)
    for _ in range(chance.choice([1, 1, 2, 5])):
        at, other = chance.randrange(len(tokens)), chance.randrange(len(tokens))
        match chance.randrange(6):
            case 0:
                tokens[at] = chance.choice(SPARE)
            case 1:
                tokens.insert(at, chance.choice(SPARE) + " ")
            case 2:
                del tokens[at + 1 : at + chance.randrange(12)]
            case 3:
                tokens[at:at] = tokens[other : other + chance.randrange(25)]
            case 4:
                old, new = tokens[at], chance.choice(SPARE)
                tokens = [new if token == old else token for token in tokens]
            case 5:
                ends = ["\n", "\n\n", "\r\n", "\r", " \n \n"]
                tokens = [
                    f"{token}#§{place}{chance.choice(ends)}"
                    if token.isspace() and chance.random() < 0.2
                    else token
                    for place, token in enumerate(tokens)
                ]
    return "".join(tokens)


def test_mutated_text(policy):
    texts = [str(policy)] * 10 + [
        write(generate_program(seed, rules=1, whole=seed % 2)) for seed in range(20)
    ]
    seeds, chance, parsed = list(map(TOKEN.findall, texts)), random.Random(0), 0
    for _ in range(int(os.environ.get("RULEGEN_FUZZ", 400))):
        text = mutated(chance.choice(seeds), chance)
        try:
            program = parse(text)
        except RulesError as error:
            assert error.hint and str(error).replace("\n", "").isprintable(), text
            continue
        tidy, parsed = formatted(text), parsed + 1
        assert re.findall(r"§\d+", tidy) == re.findall(r"§\d+", text), text
        again = parse(tidy)
        assert all(seal_of(program, name) == seal_of(again, name) for name in program.decisions), text
    assert parsed > 40
