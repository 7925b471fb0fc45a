"""Make a workspace."""

import shutil
from pathlib import Path

from tubergrade.core.errors import TubergradeError
from tubergrade.core.files import write_text
from tubergrade.models.profiles import profile_file
from tubergrade.workspace.dvc.repository import AUTHOR, git, initialize
from tubergrade.workspace.params import PARAMS
from tubergrade.workspace.pipeline import Pipeline
from tubergrade.workspace.workspace import Workspace

WORKFLOW = ".github/workflows/retrain.yml"
_TEMPLATES = Path(__file__).parents[1] / "templates"


def create(folder: Path, profile: str) -> Workspace:
    """A new git repository gets a first commit, which DVC's experiments need; an existing one is left to its owner."""
    root = folder.resolve()
    files = template_files(profile)
    if taken := [name for name in (*files, "dvc.yaml") if (root / name).exists() and not name.endswith(".gitignore")]:
        raise TubergradeError(f"{root} already has {taken[0]}; name a new folder")
    if not shutil.which("git"):
        raise TubergradeError("a workspace needs git; install it")
    is_new_repository = not (root / ".git").exists()
    root.mkdir(parents=True, exist_ok=True)
    if is_new_repository:
        git(root, "init", "--initial-branch=main")
    for name, text in files.items():
        (root / name).parent.mkdir(exist_ok=True)
        with (root / name).open("a", encoding="utf-8") as file:
            file.write("\n" * bool(file.tell()) + text)
    if not (root / WORKFLOW).exists():
        write_text(root / WORKFLOW, (_TEMPLATES / "ci" / "retrain.yml").read_text("utf-8"))
    initialize(root)
    workspace = Workspace(root)
    Pipeline.synced(workspace)
    if is_new_repository:
        git(root, "add", "--", *files, WORKFLOW, ".dvc", "dvc.yaml", "code.yaml")
        git(root, *AUTHOR, "commit", "--no-verify", "--message=Start a tubergrade workspace")
    return workspace


def repository_around(folder: Path) -> Path | None:
    """Give the git repository that a new one in this folder would be nested in."""
    root = folder.resolve()
    nearest = next((place for place in (root, *root.parents) if (place / ".git").exists()), None)
    return None if nearest == root else nearest


def template_files(profile: str) -> dict[str, str]:
    source = _TEMPLATES / "workspace"
    # Stored without the dot, so that they do not act on this package's own folder.
    files = {
        path.relative_to(source).as_posix().replace("gitignore", ".gitignore"): path.read_text("utf-8")
        for path in sorted(source.rglob("*"))
        if path.is_file()
    }
    training = profile_file(profile).read_text("utf-8")
    return files | {PARAMS: files[PARAMS].replace("# PROFILE\n", training)}
