import rulegen

RULES = 'input age: number\ndecide y\n  if age > 1 then "é"\n  else "b"\n'


def test_prints_or_writes_what_the_api_gives(cli, write):
    path, rules = write("a.rules", RULES), rulegen.parse(RULES)
    assert cli("export", path, "--to", "python").stdout == rules.to_python()
    cli("export", path, "--to", "sql", "--dialect", "mysql", "--table", "t", "--view", "v", "-o", "a.sql")
    assert path.with_suffix(".sql").read_text("utf-8") == rules.to_sql("mysql", table="t", view="v")


def test_standard_sql_says_what_it_takes_for_granted(cli, write):
    result = cli("export", write("a.rules", RULES), "--to", "sql")
    assert result.stdout.startswith("CASE") and "--dialect" in result.stderr


def test_wrong_calls(cli, write):
    path = write("a.rules", RULES)
    assert "--to sql" in cli("export", path, "--to", "python", "--table", "t", exit_code=2).stderr
    assert "--table" in cli("export", path, "--to", "sql", "--proba", exit_code=2).stderr
    assert "also an input" in cli("export", path, "--to", "sql", "-o", path, exit_code=1).stderr
    assert path.read_text("utf-8") == RULES


def test_an_expression_that_repeats_itself_points_to_table(cli, write, policy):
    arguments = "export", write("a.rules", str(policy)), "--to", "sql", "--dialect", "duckdb"
    assert "--table" in cli(*arguments).stderr and not cli(*arguments, "--table", "t").stderr
