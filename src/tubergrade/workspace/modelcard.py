"""The page that travels with each version: what it was trained on, how, how well it does, and its limits."""

from tubergrade import __version__
from tubergrade.evaluation.verdict import Verdict
from tubergrade.reporting.tables import as_text, markdown
from tubergrade.workspace.dvc.repository import commit_of
from tubergrade.workspace.outputs import TABLE
from tubergrade.workspace.workspace import Workspace

_FEW = 30  # validation photos


def model_card(workspace: Workspace, version: int, verdict: Verdict) -> str:
    chosen, split, settings = workspace.summary("compare"), workspace.summary("split"), workspace.params().split
    trained = {kind: workspace.summary(f"train_{kind}", chosen[kind]) for kind in ("detector", "segmenter")}
    commit, edited = commit_of(workspace.root)
    counts = ("photos", "tubers", "masks", "unverified_photos")
    batches = [
        {"batch": b, **{key: workspace.summary("convert", b)[key] for key in counts}} for b in workspace.batches()
    ]
    keys = dict.fromkeys(key for training in trained.values() for key in training["recipe"])
    recipes = [
        {"key": key, **{kind: training["recipe"].get(key, "") for kind, training in trained.items()}} for key in keys
    ]
    defects = trained["segmenter"]["defects"]
    limits = [
        "The figures hold for photos like these: the same camera, light and varieties.",
        "A damage ratio is a share of the visible surface, and undercounts defects near the outline."
        if defects
        else "It measures no damage ratio, since it was trained without defect masks.",
        "The grading rules are a starting point, not an official standard.",
        *([f"With {split['val']} validation photos, the figures are rough."] if split["val"] < _FEW else []),
        *(as_text(check["description"]) + "." for check in split["checks"].values() if not check["passed"]),
    ]
    sections = [
        f"# Version {version}\n",
        f"Made by tubergrade {__version__} at commit {commit or 'none'}{', with uncommitted changes' * edited}.\n",
        (workspace.folder("compare") / TABLE).read_text("utf-8"),
        f"## Data\n\nDataset {split['dataset']}. Kinds of defect: {as_text(', '.join(defects)) or 'none'}.\n",
        markdown(batches),
        f"## Split\n\nSeed {settings.seed}: {split['train']} training, {split['val']} validation and {split['test']} "
        f"test photos. Test set {split['test_set']}. Tubers:\n",
        (workspace.folder("split") / TABLE).read_text("utf-8"),
        f"## Params\n\n{markdown(recipes)}",
        verdict.describe(),
        "## Limits\n\n" + "".join(f"- {limit}\n" for limit in limits),
    ]
    return "\n".join(sections)
