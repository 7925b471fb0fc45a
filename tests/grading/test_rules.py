"""One tuber's grade, and the table from class to grade."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tubergrade.core.errors import TubergradeError
from tubergrade.grading.class_table import completed, proposed_grade
from tubergrade.grading.rules import GRADES, Limits, Rules
from tubergrade.grading.rules_file import read_rules
from tubergrade.grading.tuber_grade import Observation, doubt_of_looks, grade_tuber, possible_grades
from tubergrade.grading.word_lists import WrittenRules

RULES = Rules(
    classes={"health": "pass", "green": "downgrade", "rot": "reject", "odd": "review"},
    defects={"soft rot": Limits(reject_above=0.01), "skinning": Limits(downgrade_above=0.3, reject_above=0.5)},
)


def graded(scores, shares=None, doubt=None, rules=RULES):
    scores = {scores: 0.9} if isinstance(scores, str) else scores
    return grade_tuber(rules, Observation(scores, shares or {}, doubt))


@pytest.mark.parametrize(
    ("label", "shares", "doubt", "grade", "reason"),
    [
        ("Health", {"scab": 0}, None, "pass", "sound"),
        ("health", {"scab": 0.05}, None, "pass", "scab covers 5.0%, within 5%"),
        ("health", {"scab": 0.02, "crack": 0.03}, None, "pass", "crack and scab cover 5.0%, within 5%"),
        ("health", {"scab": 0.04, "crack": 0.02}, None, "downgrade", "scab and crack cover 6.0%, limit 5%"),
        ("health", {"scab": 0.0501}, None, "downgrade", "scab covers 5.01%, limit 5%"),
        ("health", {"scab": 0.124}, "unsure", "reject", "scab covers 12.4%, limit 10%"),
        ("health", {"soft rot": 0.02}, None, "reject", "soft rot covers 2.0%, limit 1%"),
        ("health", {"skinning": 0.12}, None, "pass", "skinning covers 12.0%, within the limits of each kind"),
        ("health", {"skinning": 0.31}, None, "downgrade", "skinning covers 31.0%, limit 30%"),
        ("health", {"skinning": 0.2, "scab": 0.11}, None, "reject", "scab covers 11.0%, limit 10%"),
        ("health", {}, "unsure", "review", "unsure"),
        ("green", {}, None, "downgrade", "its class is green"),
        ("green", {"scab": 0.2}, None, "reject", "scab covers 20.0%, limit 10%"),
        ("rot", {}, None, "reject", "its class is rot"),
        ("odd", {}, None, "review", "its class is odd, which grade.classes leaves to review"),
        ("unlisted", {}, None, "review", "its class is unlisted, which grade.classes leaves to review"),
    ],
)
def test_grades(label, shares, doubt, grade, reason):
    judgement = graded(label, shares, doubt)
    assert (judgement.grade, judgement.reason) == (grade, reason)


def test_a_defect_that_is_allowed_30_percent_is_no_reject_at_12():
    rules = RULES.model_copy(update={"defects": {"scab": Limits(reject_above=0.3)}})
    grades = [graded("health", {"scab": share}, rules=rules).grade for share in (0.04, 0.12, 0.31)]
    assert grades == ["pass", "downgrade", "reject"]


@pytest.mark.parametrize(
    ("scores", "grade", "doubted"),
    [
        ({"health": 0.60, "rot": 0.59}, "review", True),
        ({"health": 0.90, "rot": 0.10}, "pass", False),
        ({"green": 0.60, "rot": 0.59}, "downgrade", True),
        ({"green": 0.60, "health": 0.59}, "downgrade", False),
        ({"rot": 0.60, "health": 0.59}, "reject", False),
    ],
)
def test_a_close_class_raises_doubt_only_if_its_grade_is_worse(scores, grade, doubted):
    judgement = graded(scores)
    assert (judgement.grade, judgement.review is not None) == (grade, doubted)


@pytest.mark.parametrize(
    ("names", "grade"),
    [
        (["good", "normal", "Healthy potato", "not_rotten", "health", "tuber"], "pass"),
        (["softrot", "decayed", "腐烂", "DryRot", "rotten potatoes"], "reject"),
        (["Sprouted potato", "green", "scab"], "downgrade"),
        (["carrot", "class_3", "russet"], "review"),
    ],
)
def test_the_proposed_table(names, grade):
    assert {name: proposed_grade(name) for name in names} == dict.fromkeys(names, grade)


def test_a_proposal_never_replaces_what_the_user_wrote():
    whole = completed(Rules(classes={"Rot": "downgrade"}), ["rot", "good"], [])
    assert (whole.grade_of("rot"), whole.grade_of("good")) == ("downgrade", "pass")


def test_an_older_format_keeps_the_table_that_it_behaved_by():
    names = ["health", "good", "not_rotten", "softrot"]
    table = WrittenRules().as_table(2, names, ["soft rot", "scab"])
    assert [table.grade_of(name) for name in names] == ["pass", "downgrade", "reject", "downgrade"]
    assert graded("health", {"soft rot": 0.02}, rules=table).grade == "reject"
    assert graded("health", {"scab": 0.02}, rules=table).grade == "pass"


@pytest.mark.parametrize(
    ("classes", "defects", "impossible"),
    [
        (["health", "rot"], [], {"downgrade"}),
        (["health", "green"], [], {"reject"}),
        (["green", "rot"], ["scab"], {"pass"}),
        (["health"], ["scab"], set()),
        (["health"], [], {"pass", "downgrade", "reject"}),
    ],
)
def test_the_grades_that_a_model_cannot_give(classes, defects, impossible):
    assert set(GRADES) - possible_grades(RULES, classes, defects) == impossible


@pytest.mark.parametrize(
    ("scores", "doubt", "grade"),
    [
        ({"stone": 0.6, "clod": 0.35, "health": 0.05}, None, "foreign"),
        ({"stone": 0.9, "rot": 0.1}, "blurred", "review"),
        ({"clod": 0.6, "rot": 0.4}, None, "review"),
        ({"clod": 0.6, "health": 0.4}, None, "review"),
        ({"clod": 0.4, "health": 0.6}, None, "review"),
        ({"clod": 0.4, "rot": 0.6}, None, "reject"),
    ],
)
def test_only_what_is_surely_a_stone_or_a_clod_is_set_apart(scores, doubt, grade):
    rules = completed(RULES, ["stone", "clod"], [])
    assert graded(scores, {"scab": 0.5 if grade == "foreign" else 0}, doubt, rules).grade == grade


@pytest.mark.parametrize(
    ("name", "grade"),
    [
        ("Stones", "foreign"),
        ("soil_clod", "foreign"),
        ("stone or clod", "foreign"),
        ("ForeignMaterial", "foreign"),
        ("土块", "foreign"),
        ("stone damage", "downgrade"),
        ("soil", "review"),
        ("potato with clods", "review"),
        ("no stone", "review"),
    ],
)
def test_a_name_is_proposed_as_foreign_only_if_it_cannot_mean_a_tuber(name, grade):
    assert proposed_grade(name) == grade


def test_a_class_for_stones_does_not_teach_a_model_what_is_sound():
    rules = completed(Rules(), ["potato", "stone"], [])
    assert possible_grades(rules, ["potato", "stone"], []) == {"review", "foreign"}


def test_a_second_look_cannot_clear_a_tuber_without_a_doubt():
    assert "it may be green" in doubt_of_looks(RULES, "green", "health")
    assert doubt_of_looks(RULES, "health", "green") is doubt_of_looks(RULES, "rot", "rot") is None


def test_a_rule_for_an_unknown_name_is_refused():
    with pytest.raises(TubergradeError, match="skinning"):
        RULES.require_known(list(RULES.classes), ["soft rot"])


shares = st.fixed_dictionaries(dict.fromkeys(("scab", "soft rot", "skinning"), st.floats(0, 0.2)))
scores = st.fixed_dictionaries(dict.fromkeys(RULES.classes, st.floats(0.01, 1)))


@settings(max_examples=300)
@given(scores, shares, shares, st.floats(0, 1), st.none() | st.just("unsure"))
def test_more_damage_more_rot_or_a_doubt_never_gives_a_better_grade(scores, shares, more, more_rot, doubt):
    worse_shares = {kind: share + more[kind] for kind, share in shares.items()}
    before, after = graded(scores, shares), graded(scores | {"rot": scores["rot"] + more_rot}, worse_shares, doubt)
    assert GRADES.index(after.grade) >= GRADES.index(before.grade)
    assert after.grade != "pass" or not (doubt or after.review)


@pytest.mark.parametrize("name", ["rot", "Rot"])
def test_a_file_that_sets_one_of_a_defects_limits_keeps_the_other(name, tmp_path):
    (tmp_path / "rules.yaml").write_text(f"defects: {{{name}: {{downgrade_above: 0.005}}}}")
    rules = read_rules(tmp_path / "rules.yaml", Rules(defects={"rot": Limits(reject_above=0.01)}), [], ["rot"])
    assert rules.limits_of("rot") == Limits(downgrade_above=0.005, reject_above=0.01)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("reject_above: 10", "10% is written 0.1"),
        ("reject_above: 10%", "10% is written 0.1"),
        ("reject_above: 0.03", r"downgrade_above \(0.05\)"),
        ("defects: {rot: 0.3}", "defects.rot: should hold keys"),
        ("reject_above: 0.2\nreject_above: 0.3", "keep one of them"),
    ],
)
def test_a_mistake_in_a_file_of_rules_is_named(text, message, tmp_path):
    (tmp_path / "rules.yaml").write_text(text)
    with pytest.raises(TubergradeError, match=message):
        read_rules(tmp_path / "rules.yaml", Rules(), [], ["rot"])
