import pytest

from rulegen.pages.server import application, listen


@pytest.fixture
def client(bench, files):
    return application(bench(files.loans, files.table), "secret", ["ticket"]).test_client()


@pytest.fixture
def edit(bench, files):
    file = bench(files.loans).file.load()
    return {"text": file.text.replace("30", "40"), "base": file.text, "version": file.version}


def test_its_own_page_may_save(client, edit, files):
    own = {"Origin": "http://localhost", "Sec-Fetch-Site": "same-origin"}
    assert client.post("/secret/save", json=edit, headers=own).status_code == 200
    assert "<= 40" in files.loans.read_text()


@pytest.mark.parametrize(
    ("path", "headers"),
    [
        ("/secret/", {"Host": "other.test"}),
        ("/secret/", {"Host": "localhost.other.test"}),
        ("/secret/", {"Origin": "http://other.test"}),
        ("/secret/", {"Origin": "http://localhost:81"}),
        ("/secret/", {"Origin": "null"}),
        ("/secret/", {"Sec-Fetch-Site": "cross-site"}),
        ("/secret/", {"Sec-Fetch-Site": "same-site"}),
        ("/guess/", {}),
        ("/é/", {}),
        ("/", {}),
    ],
)
def test_strangers_can_neither_read_nor_write(client, edit, files, path, headers):
    assert client.get(path, headers=headers).status_code == 403
    assert client.post(f"{path}save", json=edit, headers=headers).status_code == 403
    assert "<= 30" in files.loans.read_text()


def test_a_ticket_leads_in_once(client):
    assert client.get("/ticket").location == "/secret/"
    assert client.get("/ticket").status_code == 403


def test_a_form_cannot_save(client, edit):
    assert client.post("/secret/save", data=edit).status_code == 415


@pytest.mark.parametrize("path", ["loans.csv", "../loans.csv", "static/loans.csv", "other.js", "prepare"])
def test_no_file_is_served(client, path):
    assert client.get(f"/secret/{path}").status_code == 404


def test_the_page_may_load_nothing_from_elsewhere_and_stand_in_no_frame(client):
    policy = client.get("/secret/").headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "frame-ancestors 'none'" in policy


def test_it_listens_on_loopback_and_names_a_port_that_is_taken(bench, files, cli):
    server, address = listen(bench(files.loans))
    with server:
        host, port = server.socket.getsockname()
        assert host == "127.0.0.1"
        assert address.startswith(f"http://127.0.0.1:{port}/")
        result = cli("serve", files.loans, "--port", port, "--no-browser", exit_code=1)
    assert f"Cannot listen on port {port}" in result.stderr


def test_a_file_gets_the_same_port_again_or_else_a_free_one(bench, files):
    def port(server):
        return server.socket.getsockname()[1]

    with listen(bench(files.loans))[0] as first, listen(bench(files.loans))[0] as second:
        usual = port(first)
        assert port(second) != usual
    with listen(bench(files.loans))[0] as again:
        assert port(again) == usual


def test_a_wrong_call_is_refused_before_anything_listens(files, cli):
    assert "Cannot read absent.rules" in cli("serve", "absent.rules", exit_code=1).stderr
    assert "no decision 'loan'" in cli("serve", files.loans, "--decision", "loan", exit_code=2).stderr
    assert "no column 'fate'" in cli("serve", files.loans, files.table, "-t", "fate", exit_code=1).stderr
    assert "a share below 1" in cli("serve", files.loans, files.table, "--holdout", 25, exit_code=2).stderr
