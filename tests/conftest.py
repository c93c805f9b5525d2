import signal
from math import ceil

import pytest

# A shell starts background jobs with SIGINT ignored, and the tests of Ctrl-C would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def seeds(pytestconfig):
    """`seeds(n)` is `range(n)`, or a hundredth of it in a pass with `-m short`."""
    is_short = pytestconfig.getoption("markexpr") == "short"
    return lambda n: range(ceil(n / 100) if is_short else n)
