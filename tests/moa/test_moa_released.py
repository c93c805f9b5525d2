"""Models that a release saved with -O still open in MOA, and go on as if they had never stopped."""

import pytest

from moa_support import needs_moa
from released.cases import FILES, MODELS, N_LEARNT, input_text, moa_stream

pytestmark = needs_moa


@pytest.mark.parametrize("name", MODELS)
def test_a_released_model_goes_on_like_one_that_never_stopped(name, in_moa, tmp_path):
    learner, source = MODELS[name]
    rest, whole = tmp_path / f"rest-{source}", tmp_path / source
    rest.write_text(input_text(source, N_LEARNT), "utf-8")
    whole.write_text(input_text(source), "utf-8")
    resumed = in_moa(f"LearnModel -l (file:{FILES}/moa/{name}.moa) -s {moa_stream(rest)}")
    stream = moa_stream(whole)
    if source.endswith(".arff"):  # it keeps the items of its release: no bins, and no `tea=no`
        stream = f"(TransactionFileStream -f {whole} -format onehot -ignore price)"
        resumed = resumed.replace("# Attributes that give no items: [price].\n", "")
    assert resumed == in_moa(f"LearnModel -l ({learner}) -s {stream}")
    assert resumed.count("\t") > 2  # a line for each itemset
