"""Propose the table from class to grade, from the words in each name. It never decides a grade by itself."""

import re
from collections.abc import Iterable

from tubergrade.core.names import fold
from tubergrade.grading.rules import Grade, Limits, Rules, look_up

ROT_LIMIT = 0.01  # of the visible surface

_ROT = re.compile(
    r"(soft|dry|wet|ring|pink|brown|black)?rot(s|ten|ted|ting)?|decay(ed|ing)?|decomposed|putrid|spoil(ed|t|age)"
    r"|mou?ldy?|(late)?blight(ed)?|blackleg|gangrene|reject(s|ed)?"
    r"|(ver)?fault?|(nass|trocken)?fäule|pourri(e|ture)?|podrid[oa]|[软干湿环]?腐[烂爛败病]?|[烂爛]|霉变"
)
_BLEMISH = re.compile(
    r"defect(s|ed|ive)?|damaged?|injur(y|ed)|blemish(ed)?|diseased?|fungal|green(ed|ing)?|sprout(s|ed|ing)?"
    r"|germinat(ed|ion)|scab(by)?|scurf|crack(s|ed)?|cuts?|bruis(ed?|ing)|(worm|bug)?holes?|misshapen|deformed"
    r"|malformed|downgraded?|[发發]芽|[绿綠青]皮|疮痂|(机械)?损伤|开裂|裂[纹缝]|虫[眼蛀]|畸形|缺陷"
)
_SOUND = re.compile(
    r"healthy?|sound|good|normal|fresh|ok|okay|intact|pass|marketable|undamaged|unblemished"
    r"|gesund|saine?|san[oa]|健康|正常|完好|合格"
)
_TUBER = re.compile(r"tubers?|potato(es)?|kartoffeln?|马铃薯|土豆")
_FOREIGN = re.compile(
    r"stones?|rocks?|pebbles?|clods?|foreign|steine?|kluten?|erdklumpen|pierres?|cailloux?|mottes?|piedras?|terr[oó]n(es)?"
    r"|石[头頭块塊子]|[土泥][块塊]"
)
_MATTER = re.compile(r"soil|earth|dirt|mud|clay|matter|material|objects?|body|bodies|or|and")
_NEGATION = re.compile(r"not?|non|without|free|nicht|[不无無非未]")
_KINDS = {
    "rot": _ROT,
    "blemish": _BLEMISH,
    "sound": _SOUND,
    "tuber": _TUBER,
    "foreign": _FOREIGN,
    "matter": _MATTER,
    "negation": _NEGATION,
}
# Chinese has no spaces, so its known words are found wherever they stand.
_UNSPACED = re.compile("|".join(f"(?=[一-鿿])(?:{pattern.pattern})" for pattern in _KINDS.values()))


def words_of(name: str) -> list[str]:
    """Split a name such as `DryRot_2` into its words, in lower case."""
    return fold(re.sub(r"[\W\d_]+|(?<=[a-z])(?=[A-Z])", " ", name)).split()


def proposed_grade(name: str) -> Grade:
    """Propose the best grade for a class. A name that cannot be placed gets `review`.

    Example:
        >>> [proposed_grade(name) for name in ("Healthy potato", "not_rotten", "softrot", "scab", "type B")]
        ['pass', 'pass', 'reject', 'downgrade', 'review']
    """
    spaced = _UNSPACED.sub(r" \g<0> ", name)
    kinds = [_kind_of(word) for word in words_of(spaced)]
    telling = [kind for kind in kinds if kind != "tuber"]
    if "negation" in telling:
        # `green, not rotten` and `not healthy` say too little.
        denies_one_fault = sorted(telling) in (["negation", "rot"], ["blemish", "negation"])
        return "pass" if denies_one_fault else "review"
    # `soil clod` is no tuber, but `soil` or `stone damage` may be said of one.
    if set(kinds) - {"matter"} == {"foreign"}:
        return "foreign"
    if "rot" in telling:
        return "reject"
    if "blemish" in telling:
        return "downgrade"
    # A number may rank the tubers, as in `potato 3`.
    if kinds and set(telling) <= {"sound"} and not re.search(r"\d", name):
        return "pass"
    return "review"


def completed(rules: Rules, classes: Iterable[str], defects: Iterable[str]) -> Rules:
    """Add a proposal for each class that the table lacks, and a limit for each kind of rot that has none."""
    table, limits = dict(rules.classes), dict(rules.defects)
    for name in classes:
        if look_up(table, name) is None:
            table[name] = proposed_grade(name)
    for kind in defects:
        if look_up(limits, kind) is None and proposed_grade(kind) == "reject":
            limits[kind] = Limits(reject_above=ROT_LIMIT)
    return rules.model_copy(update={"classes": table, "defects": limits})


def _kind_of(word: str) -> str:
    for kind, pattern in _KINDS.items():
        if pattern.fullmatch(word):
            return kind
    return "unknown"
