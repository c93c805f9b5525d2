import pytest

import moa_tasks
from moa_support import PlainJava, mirror, quest, zaki_text


@pytest.fixture(scope="session")
def plain_java():
    java = PlainJava()
    yield java
    java.close()


@pytest.fixture(params=["hosted", "plain java"])
def in_moa(request):
    """Runs a task string under each carrier."""
    if request.param == "hosted":
        return moa_tasks.run_in_moa
    return request.getfixturevalue("plain_java")


@pytest.fixture
def all_ways(plain_java):
    return moa_tasks.run_in_moa, plain_java, mirror


@pytest.fixture(scope="session")
def zaki(tmp_path_factory):
    """A Zaki file of `quest(2350)`."""
    path = tmp_path_factory.mktemp("moa") / "quest.ascii"
    path.write_text(zaki_text(quest(2350)))
    return path
