"""A model bundle: a folder of files, with a manifest of their checksums. It holds no pickle."""

import hashlib
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self
from zipfile import BadZipFile

import orjson
from pydantic import ValidationError

from grantpath.errors import BundleError
from grantpath.taxonomy import Node, Taxonomy
from grantpath.thresholds import FEWEST_FOR_RECALL, Thresholds

FORMAT = 1
STARTERS = Path(__file__).with_name("starters")
MANIFEST = "manifest.json"
GRAPH = "model.onnx"
CPU_GRAPH = "model.int8.onnx"  # optional: a quicker form of the graph, for CPUs only
CARD = "card.json"


@dataclass(frozen=True)
class Bundle:
    name: str
    files: dict[str, bytes]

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
            bundle = cls(
                manifest["name"], {name: (folder / name).read_bytes() for name in manifest["sha256"]}
            )
            changed = [
                name for name, digest in manifest["sha256"].items() if bundle.checksums[name] != digest
            ]
        except OSError as error:
            raise BundleError(f"{folder} is damaged: {error.filename}: {error.strerror}") from None
        except (ValueError, KeyError, TypeError, AttributeError):
            raise BundleError(f"{folder} is damaged: {MANIFEST} is not a manifest") from None
        if changed:
            raise BundleError(f"{folder} is damaged: the checksum of {', '.join(changed)} is wrong")
        return bundle

    def write(self, folder: Path) -> None:
        """Under a temporary name, then renamed, so that a failure leaves an existing bundle whole."""
        folder = check_destination(folder)
        staged, former = (folder.with_name(f".{folder.name}.{secrets.token_hex(4)}") for _ in range(2))
        manifest = {"format": FORMAT, "name": self.name, "sha256": self.checksums}
        try:
            staged.mkdir(parents=True)
            for name, content in (self.files | {MANIFEST: as_json(manifest)}).items():
                with (staged / name).open("wb") as file:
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
    def checksums(self) -> dict[str, str]:
        return {name: hashlib.sha256(content).hexdigest() for name, content in sorted(self.files.items())}

    @property
    def model_id(self) -> str:
        """Changes whenever the answers could. The card describes the model, and is not part of it."""
        digests = "".join(digest for name, digest in self.checksums.items() if not name.startswith("card."))
        return f"{self.name}-{hashlib.sha256(digests.encode()).hexdigest()[:6]}"

    @contextmanager
    def naming_damage(self) -> Iterator[None]:
        """For reading the files, which may have been edited along with their checksums."""
        try:
            yield
        except KeyError as error:
            raise BundleError(f"{self.name} is damaged: it lacks {error}") from None
        except ValidationError as error:
            fault = error.errors()[0]
            raise BundleError(f"{self.name} is damaged: {fault['loc'][0]}: {fault['msg']}") from None
        except (ValueError, TypeError, IndexError, AttributeError, EOFError, BadZipFile) as error:
            raise BundleError(f"{self.name} is damaged: {str(error).splitlines()[0]}") from None

    def json(self, name: str) -> Any:
        return orjson.loads(self.files[name])

    @cached_property
    def taxonomy(self) -> Taxonomy:
        rows = self.json("taxonomy.json")
        return Taxonomy(Node(row["code"], row["name"], row["parent"], tuple(row["keywords"])) for row in rows)


def read_thresholds(bundle: Bundle) -> Thresholds:
    saved, card = bundle.json("calibration.json"), bundle.json(CARD)
    if "examples" not in saved:
        saved["examples"] = [card["examples_per_code"][code] for code in bundle.taxonomy.codes]
        if card["dev_scores"]["ir_rows"] < FEWEST_FOR_RECALL:
            saved["interdisciplinary_quantiles"] = []
    return Thresholds.model_validate(saved)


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
