import pytest

from spark_cluster import start_cluster


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    session = start_cluster(tmp_path_factory.mktemp("spark"))
    yield session
    session.stop()
