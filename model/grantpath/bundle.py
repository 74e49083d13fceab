"""A model bundle: a folder of files, with a manifest of their checksums. It holds no pickle."""

import hashlib
import os
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self
from zipfile import BadZipFile

import orjson
from pydantic import ValidationError

from grantpath import format1
from grantpath.access import copy_access, make_folder, shared_mode
from grantpath.errors import BundleError
from grantpath.layout import Graph, Layout
from grantpath.taxonomy import Node, Taxonomy

FORMAT = 2
STARTERS = Path(__file__).with_name("starters")
MANIFEST = "manifest.json"
CARD = "card.json"
INPUTS = "inputs.json"
THRESHOLDS = "calibration.json"


@dataclass(frozen=True)
class Bundle:
    name: str
    files: dict[str, bytes]
    layout: Layout
    stored_checksums: dict[str, str] | None = field(default=None, compare=False)  # before any upgrade

    @classmethod
    def read(cls, model: str | os.PathLike[str]) -> Self:
        """By a starter's name, or a folder. Every file is read once and checked."""
        folder = _locate(model)
        try:
            manifest = orjson.loads((folder / MANIFEST).read_bytes())
            if manifest["format"] > FORMAT:
                raise BundleError(
                    f"{folder} has bundle format {manifest['format']}, which is newer than this "
                    f"Grantpath's {FORMAT}: upgrade Grantpath"
                )
            files = {name: (folder / name).read_bytes() for name in manifest["sha256"]}
        except OSError as error:
            raise BundleError(f"{folder} cannot be read: {error.filename}: {error.strerror}") from None
        except (ValueError, KeyError, TypeError, AttributeError):
            raise BundleError(f"{folder} is damaged: {MANIFEST} is not a manifest") from None
        with naming_damage(folder):
            checksums = _checksums(files)
            if changed := [name for name in files if checksums[name] != manifest["sha256"][name]]:
                raise BundleError(f"{folder} is damaged: the checksum of {', '.join(changed)} is wrong")
            if manifest["format"] == 1:
                return cls(manifest["name"], *format1.upgrade(files, _taxonomy(files)), checksums)
            return cls(manifest["name"], files, Layout.model_validate(manifest), checksums)

    def write(self, folder: Path, made_from: Sequence[Path] = ()) -> None:
        """Under a temporary name, then renamed, so that a failure leaves an existing bundle whole.

        It is as open as the bundle that it replaces; a first one is no more open than the files `made_from`.
        """
        folder = check_destination(folder)
        staged, former = (folder.with_name(f".{folder.name}.{secrets.token_hex(4)}") for _ in range(2))
        manifest = {"format": FORMAT, "name": self.name, **self.layout.model_dump(exclude_defaults=True)}
        files = self.files | {MANIFEST: as_json(manifest | {"sha256": _checksums(self.files)})}
        try:
            make_folder(staged, made_from)
            if folder.exists():
                copy_access(folder, staged)
            for name, content in files.items():
                with open(staged / name, "wb", opener=partial(os.open, mode=shared_mode(made_from))) as file:
                    if older := [own for own in (folder / name, folder / MANIFEST) if own.exists()]:
                        copy_access(older[0], staged / name)
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
            if folder.exists():
                folder.rename(former)
            staged.rename(folder)
        except OSError as error:
            raise BundleError(f"{folder} cannot be written: {error.strerror}") from None
        finally:
            if former.exists() and not folder.exists():
                former.rename(folder)
            for leftover in (staged, former):
                shutil.rmtree(leftover, ignore_errors=True)

    @cached_property
    def model_id(self) -> str:
        """Changes whenever the answers could. The card describes the model, and is not part of it."""
        checksums = self.stored_checksums or _checksums(self.files)
        digests = "".join(digest for name, digest in checksums.items() if not name.startswith("card."))
        return f"{self.name}-{hashlib.sha256(digests.encode()).hexdigest()[:6]}"

    def with_cpu_graph(self, graph: Graph) -> "Bundle":
        """To check on a CPU a graph that is meant for another device."""
        return replace(self, layout=self.layout.model_copy(update={"graphs": {"cpu": graph}}))

    def json(self, name: str) -> Any:
        return orjson.loads(self.files[name])

    @cached_property
    def taxonomy(self) -> Taxonomy:
        return _taxonomy(self.files)


def _taxonomy(files: dict[str, bytes]) -> Taxonomy:
    rows = orjson.loads(files["taxonomy.json"])
    return Taxonomy(Node(row["code"], row["name"], row["parent"], tuple(row["keywords"])) for row in rows)


@contextmanager
def naming_damage(bundle: object) -> Iterator[None]:
    """For reading a bundle's files, which may have been edited along with their checksums."""
    try:
        yield
    except KeyError as error:
        raise BundleError(f"{bundle} is damaged: it lacks {error}") from None
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(map(str, (error.title.lower(), *fault["loc"])))
        raise BundleError(f"{bundle} is damaged: {where}: {fault['msg']}") from None
    except (ValueError, TypeError, IndexError, AttributeError, EOFError, BadZipFile) as error:
        raise BundleError(f"{bundle} is damaged: {str(error).partition(chr(10))[0]}") from None


def taxonomy_files(taxonomy: Taxonomy) -> dict[str, bytes]:
    fields = ("code", "name", "parent", "keywords")
    return {
        "taxonomy.json": as_json([{name: getattr(node, name) for name in fields} for node in taxonomy.nodes])
    }


def as_json(value: object) -> bytes:
    return orjson.dumps(
        value, option=orjson.OPT_INDENT_2 | orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE
    )


def check_destination(folder: Path) -> Path:
    """A bundle replaces a whole folder, so that folder must hold nothing but an earlier bundle."""
    folder = folder.resolve()
    nearest = next(parent for parent in (*folder.parents, folder) if parent.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise BundleError(f"{folder} cannot be written: {nearest} is not a writable folder")
    if not folder.exists():
        return folder
    if not folder.is_dir():
        raise BundleError(f"{folder} is a file: name a folder for the bundle")
    try:
        own = {MANIFEST, *orjson.loads((folder / MANIFEST).read_bytes())["sha256"]}
    except (OSError, ValueError, KeyError, TypeError):
        own = set()
    if others := sorted({path.name for path in folder.iterdir()} - own):
        raise BundleError(f"{folder} holds {others[0]}, which is no part of a bundle: name another folder")
    return folder


def _checksums(files: dict[str, bytes]) -> dict[str, str]:
    return {name: hashlib.sha256(content).hexdigest() for name, content in sorted(files.items())}


def _locate(model: str | os.PathLike[str]) -> Path:
    """A folder with a manifest wins over a starter of its name, and a folder of data does not."""
    starters = {path.parent.name: path.parent for path in STARTERS.glob(f"*/{MANIFEST}")}
    if (Path(model) / MANIFEST).exists():
        return Path(model)
    if str(model) in starters:
        return starters[str(model)]
    raise BundleError(
        f"{model} is not a folder with a {MANIFEST}, nor a starter ({', '.join(sorted(starters))})"
    )
