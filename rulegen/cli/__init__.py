"""The `rulegen` command. Each subcommand is the `command` of the module of its name, imported on use."""

import gc
import os
import re
import signal
import sys
from importlib import import_module
from typing import Any

import click

from rulegen import OptionError, RulegenError, RulesError, __version__
from rulegen.cli.printing import discard, escape_controls

COMMANDS = {
    "learn": "Learn rules from a table of past decisions.",
    "compare": "Compare the learning methods by held-out quality and size.",
    "run": "Add a prediction and a rule to every row of a table.",
    "evaluate": "Measure the rules on a table, as a whole and rule by rule.",
    "monitor": "Test whether new rows have shifted from those that the rules know.",
    "explain": "Explain a case's prediction, or what would change it.",
    "consult": "Ask for inputs one by one, until the decision is known.",
    "check": "Find errors, dead rules, stale counts and failing examples.",
    "suggest": "Suggest the best next edits, each with its gain on held-out rows.",
    "fmt": "Rewrite a .rules file in the standard layout.",
    "diff": "Show what changed between two files, and for which cases.",
    "export": "Write the rules as standalone code, a dbt model or an Excel workbook.",
    "import": "Read rules from the decision tables of an Excel workbook.",
    "verify": "Run the exports and compare them with the interpreter.",
    "report": "Write one HTML page for a reviewer.",
    "serve": "Open a local workbench to edit rules and see the effect.",
}


class Commands(click.Group):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Run as a short-lived process, which needs neither idle threads nor frequent garbage collection."""
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy's idle threads spin as it is imported
        gc.set_threshold(200_000)
        # By default these signals end Python at once, and leave temporary files behind.
        for name in ("SIGTERM", "SIGHUP"):
            if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
                signal.signal(getattr(signal, name), lambda number, _: sys.exit(128 + number))
        try:
            return self.main(*args, **kwargs)
        finally:
            gc.freeze()  # or Python would search all of Numba and polars for garbage as it exits

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"rulegen.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except OptionError as error:
            raise click.UsageError(_redacted(str(error))) from error
        except RulesError as error:
            raise click.ClickException("\n".join(map(str, [error, *error.others]))) from error
        except RulegenError as error:
            raise click.ClickException(_redacted(str(error))) from error
        except click.UsageError as error:
            error.message = _redacted(error.message)  # type: ignore[misc]
            raise
        except BrokenPipeError:
            discard(sys.stdout)
            ctx.exit(0)


def _redacted(message: str) -> str:
    """Hide the password of a URL that was typed in the wrong place and is echoed in a message."""
    message = re.sub(r"(://[^\s:/]*:)\S*@", r"\1***@", escape_controls(message))
    return re.sub(
        r"(?i)(://\S*?[?&;][\w-]*(?:pass|pwd|secret|token|key|sig|connect)[\w-]*=)\S*", r"\1***", message
    )


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="rulegen")
def main() -> None:
    """Learn readable if-then rules from a table, edit them, run them, and export them as code.

    \b
    Example:
      rulegen learn loans.csv --target status -o loans.rules
      rulegen run loans.rules new-loans.csv -o scored.csv
      rulegen export loans.rules --to sql --dialect postgres
    """
