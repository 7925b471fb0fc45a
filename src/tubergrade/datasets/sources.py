"""Copy a user's folder or zip, as it is. Whatever goes wrong, the source is never written to."""

import os
import shutil
import zipfile
import zlib
from pathlib import Path, PurePosixPath, PureWindowsPath

from tubergrade.core.errors import TubergradeError
from tubergrade.datasets.layout import Role, list_files, roles_of

MAX_ZIP_GIGABYTES = 100
MAX_ZIP_GROWTH = 100  # times the zip's own size, once it unpacks past a quarter of a gigabyte
MAX_ZIP_FILES = 2_000_000
# These would make DVC skip the batch, or parts of it.
_VERSIONING = (".git", ".hg", ".svn", ".dvc", ".dvcignore", ".gitignore", "dvc.yaml", "dvc.lock")


def copy_source(source: Path, target: Path, encoding: str | None = None) -> None:
    """`encoding` is that of the names in a zip that does not mark them as UTF-8."""
    if source.is_dir():
        _copy_folder(source, target)
    elif source.is_file():
        _unpack(source, target, encoding)
    else:
        raise TubergradeError(f"{source} does not exist; name a folder or a zip of labelled photos")
    if Role.PHOTO not in roles_of(list_files(target)).values():
        raise TubergradeError(f"{source} holds no photo; name a folder or a zip of labelled photos")


def _kept(name: str) -> bool:
    return name not in _VERSIONING and not name.endswith(".dvc")


def _copy_folder(source: Path, target: Path) -> None:
    def refuse(error: OSError) -> None:
        raise error

    for folder, folders, names in os.walk(source, onerror=refuse, followlinks=True):
        parent = Path(folder)
        # A link back to a folder above would never end.
        above = {path.resolve() for path in (parent, *parent.parents)}
        folders[:] = [name for name in folders if _kept(name) and (parent / name).resolve() not in above]
        (target / parent.relative_to(source)).mkdir(parents=True)
        for path in (parent / name for name in names if _kept(name)):
            if not path.is_file():
                raise TubergradeError(f"{path} is a broken link, or no plain file; remove or replace it")
            if any("\udc80" <= letter <= "\udcff" or letter < " " for letter in str(path.relative_to(source))):
                raise TubergradeError(f"the name {path!r} is not plain UTF-8 text; rename it")
            shutil.copyfile(path, target / path.relative_to(source))


def _unpack(source: Path, target: Path, encoding: str | None) -> None:
    try:
        with zipfile.ZipFile(source, metadata_encoding=encoding or "utf-8") as archive:
            members = [member for member in archive.infolist() if not member.filename.endswith(("/", "\\"))]
            _require_modest(source, members)
            for member in members:
                # Some Windows tools write backslashes.
                path = PurePosixPath(member.filename.replace("\\", "/"))
                if path.is_absolute() or ".." in path.parts or PureWindowsPath(path).drive:
                    raise TubergradeError(f"{source} would write {member.filename} outside its folder; zip it again")
                if all(map(_kept, path.parts)):
                    (target / path).parent.mkdir(parents=True, exist_ok=True)
                    with archive.open(member) as packed, (target / path).open("xb") as file:
                        shutil.copyfileobj(packed, file)
    except UnicodeError:
        raise TubergradeError(
            f"the names in {source} are not {encoding or 'UTF-8'}; say which, as in --encoding gbk"
        ) from None
    except FileExistsError as error:
        raise TubergradeError(f"{source} holds {Path(error.filename).name} twice; zip it again") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, LookupError) as error:
        raise TubergradeError(f"{source} cannot be unpacked ({error}); name a folder, or a zip of one") from None


def _require_modest(source: Path, members: list[zipfile.ZipInfo]) -> None:
    """Python's reader stops at each file's declared size, so the declared sizes can be trusted."""
    size = sum(member.file_size for member in members)
    limit = min(MAX_ZIP_GIGABYTES << 30, max(1 << 28, MAX_ZIP_GROWTH * source.stat().st_size))
    if size > limit or len(members) > MAX_ZIP_FILES:
        raise TubergradeError(
            f"{source} unpacks to {size / 2**30:.1f} GB in {len(members)} files, past the limit of {MAX_ZIP_GIGABYTES} "
            f"GB, {MAX_ZIP_GROWTH} times its own size or {MAX_ZIP_FILES} files; unpack it yourself and add the folder"
        )
