"""A lot's verdict."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest

from tubergrade.grading.rules import GRADES, LotRules
from tubergrade.grading.verdict import Tally, judge_lot, wilson_interval


def tally(sound=0, review=0, downgrade=0, reject=0, **unseen):
    counts = Counter(dict(zip(GRADES, (sound, review, downgrade, reject), strict=True)))
    return Tally(counts, Counter(review=review), **unseen)


@pytest.mark.parametrize(
    ("lot", "grade", "words"),
    [
        (tally(500), "pass", "downgrades and rejects are within their limits"),
        (tally(90, downgrade=8, reject=2), "pass", "within their limits"),
        (tally(97, reject=3), "reject", "3 of 100 tubers rejected (3.0%), limit 2%"),
        (tally(980, reject=21, downgrade=30), "reject", "(2.04%), limit 2%"),
        (tally(89, downgrade=11), "downgrade", "11 of 100 tubers downgraded or worse (11.0%), limit 10%"),
        (tally(89, downgrade=9, reject=2), "downgrade", "11 of 100"),
        (tally(72, review=6), "review", "6 tubers in doubt could break the reject limit of 2%"),
        (tally(99, review=1), "pass", "within their limits"),
        (tally(1), "review", "a sample of 1 tuber is too small; a lot needs 50 (lot.min_tubers)"),
        (tally(49), "review", "too small"),
        (tally(50), "pass", "the 95% interval of the share rejected, 0.0% to 7.1%, straddles its limit of 2%"),
        (tally(reject=1), "review", "too small"),
        (tally(reject=5), "reject", "5 of 5 tubers rejected"),
        (tally(), "review", "no tuber was found"),
        (tally(500, not_judged={"a.cr2": "raw"}), "review", "1 item could not be judged: a.cr2"),
        (tally(500, empty_photos=["a.jpg", "b.jpg"]), "review", "no tuber was found in 2 photos: a.jpg"),
        (tally(500, gaps=["the picture was dark"]), "review", "the picture was dark"),
        (tally(500, expected=510), "review", "grading found 500 tubers, and you expected 510"),
        (tally(500, expected=490), "review", "you expected 490"),
        (tally(500, expected=500), "pass", "within their limits"),
        (tally(95, foreign=5, expected=95), "pass", "within their limits"),
        (tally(94, foreign=6), "review", "6 of 100 things taken for foreign matter (6.0%), limit 5%"),
        (tally(97, reject=3, foreign=100), "reject", "3 of 100 tubers rejected"),
    ],
)
def test_verdicts(lot, grade, words):
    verdict = judge_lot(LotRules(), lot)
    assert verdict.grade == grade
    assert words in verdict.reason


def test_tubers_under_review_count_against_the_reject_limit_in_a_small_lot_too():
    assert judge_lot(LotRules(min_tubers=1), tally(36, review=3)).grade == "review"
    assert judge_lot(LotRules(min_tubers=1), tally(39)).grade == "pass"


def test_a_downgraded_tuber_that_may_be_rotten_counts_against_the_reject_limit():
    lot = tally(95, downgrade=5)
    lot.doubted["downgrade"] = 5
    assert judge_lot(LotRules(), lot).grade == "review"


def test_a_rig_may_allow_empty_photos_but_not_broken_ones():
    rules = LotRules(allow_empty_photos=True)
    assert judge_lot(rules, tally(500, empty_photos=["a.jpg"])).grade == "pass"
    assert judge_lot(rules, tally(500, not_judged={"a.jpg": "is truncated"})).grade == "review"


def test_a_rejected_lot_still_says_what_went_unseen():
    verdict = judge_lot(LotRules(), tally(50, reject=50, not_judged={"a.jpg": "is truncated"}))
    assert (verdict.grade, verdict.caveats) == ("reject", ("1 item could not be judged: a.jpg",))


def test_a_model_that_cannot_reject_says_so_and_gives_no_interval_for_it():
    verdict = judge_lot(LotRules(), tally(60), possible={"pass", "review", "downgrade"})
    assert "share rejected" not in verdict.reason
    assert "rejects were not looked for" in verdict.caveats[0]


def test_the_interval_is_wilsons():
    assert wilson_interval(3, 40) == pytest.approx(binomtest(3, 40).proportion_ci(method="wilson"), abs=1e-4)


counts = st.tuples(st.integers(0, 150), st.integers(0, 4), st.integers(0, 14), st.integers(0, 4)).map(list)


def severity(*grades, **unseen):
    return GRADES.index(judge_lot(LotRules(), tally(*grades, **unseen)).grade)


@settings(max_examples=500)
@given(counts, st.lists(st.integers(0, 3), min_size=2, max_size=2, unique=True).map(sorted))
def test_making_a_tuber_worse_never_improves_the_verdict(grades, change):
    before, after = tally(*grades), tally(*grades)
    better, worse = (GRADES[position] for position in change)
    before.add(better)
    after.add(worse, doubted=better == "review")  # more damage lifts no doubt
    verdicts = [GRADES.index(judge_lot(LotRules(), lot).grade) for lot in (before, after)]
    assert verdicts == sorted(verdicts)


@settings(max_examples=500)
@given(counts, counts)
def test_a_lot_with_an_unreadable_photo_never_passes_and_is_no_better_than_what_was_seen(seen, hidden):
    broken = severity(*seen, not_judged={"a.jpg": "is truncated"})
    assert broken >= max(severity(*seen), GRADES.index("review"))
    # Hiding sound tubers takes nothing off a verdict.
    assert broken >= severity(seen[0] + hidden[0], *seen[1:])
