"""Writing files so that a failure leaves nothing behind, and nothing is lost unasked."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from lib.errors import InputError


def check_free(folder: Path, names: Collection[str], force: bool, inputs: Collection[Path]) -> None:
    """Refuse to write `names` into `folder` over an input, or over anything without `force`."""
    nearest = _nearest(folder)
    if not nearest.is_dir():
        raise InputError(f'"{nearest}" is a file, not a folder: choose another place to write.')
    taken = [folder / name for name in names if (folder / name).exists()]
    for path in taken:
        if path.is_dir():
            raise InputError(f'"{path}" is a folder: choose another place to write.')
        if any(source.exists() and path.samefile(source) for source in inputs):
            raise InputError(f'"{path}" is an input, and is never overwritten: write elsewhere.')
    if taken and not force:
        raise InputError(f'"{taken[0]}" exists. Write elsewhere, or replace it with force=True.')


def _nearest(folder: Path) -> Path:
    return next(path for path in (folder, *folder.absolute().parents) if path.exists())


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """A scratch folder whose files move into `folder`, each in one step, if no error occurs."""
    with TemporaryDirectory(prefix=".rankbook-", dir=_nearest(folder)) as scratch:
        yield Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for path in sorted(Path(scratch).iterdir()):
            path.replace(folder / path.name)
