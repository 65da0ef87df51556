import numpy as np

from hmmabn.arithmetic import decay, log_add, log_add_in_simd, narrow, widen
from tests.hmmabn.reference import close

GAPS = np.r_[np.linspace(0, 7, 2000) ** 2, 1e300, np.inf]


def test_the_series_match_exp_and_log():
    close([decay(gap) for gap in GAPS], np.exp(-GAPS), 2e-14)
    for add in (log_add, log_add_in_simd):
        close([add(-gap, 0.0) for gap in GAPS], np.logaddexp(-GAPS, 0), 2e-14)
        assert add(-np.inf, -np.inf) == -np.inf


def test_wide_numbers_hold_any_logarithm():
    logs = np.r_[-(GAPS[:-2] ** 4), GAPS[:-1], -1e300, -np.inf]
    np.testing.assert_allclose(narrow(widen(logs)), logs, rtol=1e-15, atol=1e-14)
