"""A Pygments lexer for .rules files. Pygments loads it by an entry point, and nothing else imports it."""

from collections.abc import Iterator
from typing import Any, ClassVar

from pygments.lexer import RegexLexer
from pygments.token import Comment, Keyword, Literal, Name, Number, Operator, Punctuation, String, Whitespace

from rulegen.language.spelling import RESERVED
from rulegen.model import Function

_WORDS = {
    Keyword.Declaration: "input let term decide rule example",
    Keyword.Type: "number category text boolean date datetime time",
    Keyword.Constant: "true false missing",
    Operator.Word: "and or not in is contains starts ends with does contain end",
    Keyword: """if then else gives exact percent ask rises falls to by first strongest vote sum points odds
        double every cutoff monotone up down start for weight because of row rows mean sd counted on against
        seal""",
}
KEYWORDS = {word: kind for kind, words in _WORDS.items() for word in words.split()}
FUNCTIONS = frozenset({"chance", *Function})
# The keywords and signs after which a name may stand. There, only a reserved word is a keyword.
_BEFORE_A_NAME = """input let term decide rule example monotone against gives if then else start and or not is
    ( , = != < <= > >= + - * /"""
_LEADS_TO_NAME = frozenset(_BEFORE_A_NAME.split())


class RulesLexer(RegexLexer):  # type: ignore[misc]
    """Most keywords are keywords only where no name can stand, so `weight` may be an input."""

    name = "rulegen"
    aliases = ("rulegen", "rules")
    filenames = ("*.rules",)
    tokens: ClassVar[dict[str, list[Any]]] = {
        "root": [
            (r"[\s\ufeff]+", Whitespace),
            (r"#[^\r\n]*", Comment.Single),
            (r'"(?:[^"\\\r\n]|\\.)*+"', String.Double),
            (r"`(?:[^`\r\n]|``)*+`", Name),
            (r"(?:[0-9]{4}-[0-9]{2}-[0-9]{2}T?|[0-9]{1,2}(?::[0-9]{2})+)+", Literal.Date),
            (r"[0-9]+(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?", Number),
            (r"(?:\w|[^\x00-\x7f\s])+(?=\s*\()", Name.Function),
            (r"(?:\w|[^\x00-\x7f\s])+", Name),
            (r"[<>!]=|[-+*/<>=]|\.\.", Operator),
            (r"[(){}\[\],:]", Punctuation),
        ]
    }

    def get_tokens_unprocessed(self, text: str, stack: Any = ("root",)) -> Iterator[tuple[int, Any, str]]:
        takes_name = False
        has_no_names = False  # within counts, ramps and `does not start with`
        for offset, kind, word in super().get_tokens_unprocessed(text, stack):
            if kind in Name:
                if word in KEYWORDS and (RESERVED.fullmatch(word) or not takes_name):
                    kind = KEYWORDS[word]
                else:
                    kind = Name.Builtin if kind is Name.Function and word in FUNCTIONS else Name
            yield offset, kind, word
            if kind in Whitespace or kind in Comment:
                continue
            if kind not in Name and word in ("[", "rises", "falls", "does"):
                has_no_names = True
            elif word == "]" or kind is String.Double or kind is Keyword.Declaration:
                has_no_names = False
            takes_name = kind not in Name and word in _LEADS_TO_NAME and not has_no_names
