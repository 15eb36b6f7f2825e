import pytest
import stores


@pytest.fixture
def sqlite(tmp_path):
    return stores.sqlite_store(tmp_path)


@pytest.fixture
def duckdb(tmp_path):
    return stores.duckdb_store(tmp_path)
