import pytest

import incmine
import moa_tasks
from helpers import DATA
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


@pytest.fixture(scope="session")
def t40(tmp_path_factory):
    """A Zaki file of 40-item baskets: the public one, or else a generated one like it."""
    if (path := DATA / "T40-quest.ascii.gz").exists():
        return path
    stream = incmine.generate(30_000, mean_length=40, n_patterns=2000, pattern_length=10)
    path = tmp_path_factory.mktemp("moa") / "T40.ascii"
    path.write_text(zaki_text(basket for batch in stream for basket in batch.to_lists()))
    return path
