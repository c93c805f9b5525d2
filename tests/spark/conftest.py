import socket

import pytest

from spark_cluster import start_cluster


@pytest.fixture(scope="session")
def connect_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@pytest.fixture(scope="session")
def spark(tmp_path_factory, connect_port):
    session = start_cluster(tmp_path_factory.mktemp("spark"), connect_port=connect_port)
    yield session
    session.stop()


@pytest.fixture
def settings(spark):
    """Changes Spark's settings for one test. One partition makes its micro-batches quick."""
    before = {}

    def change(name, value):
        before.setdefault(name, spark.conf.get(name))
        spark.conf.set(name, value)

    change("spark.sql.shuffle.partitions", "1")
    yield change
    for name, value in before.items():
        spark.conf.set(name, value)
