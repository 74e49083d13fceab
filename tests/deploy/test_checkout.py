"""A checkout with Windows's usual setting, which turns LF into CRLF."""

import shutil
import subprocess
from dataclasses import replace

from grantpath.bundle import MANIFEST, STARTERS, Bundle
from servers import ROOT, program


def test_bundles_and_scripts_survive_autocrlf(tmp_path):
    source, clone = tmp_path / "source", tmp_path / "clone"
    bundles = [found.parent for top in (STARTERS, ROOT / "tests") for found in top.rglob(MANIFEST)]
    for folder in [*bundles, ROOT / ".ci"]:
        shutil.copytree(folder, source / folder.relative_to(ROOT))
    shutil.copy(ROOT / ".gitattributes", source)
    csl = Bundle.read("csl")
    replace(csl, name="later", files=csl.files | {"crlf.txt": b"a\r\nb\r\n"}).write(
        source / "any/other/place"
    )

    git = [program("git"), "-C", source, "-c", "core.autocrlf=true", "-c", "core.compression=0"]
    for command in (["init"], ["add", "--force", "."], ["checkout-index", "--all", f"--prefix={clone}/"]):
        subprocess.run([*git, *command], check=True, capture_output=True)

    assert {Bundle.read(found.parent).name for found in clone.rglob(MANIFEST)} >= {"csl", "nsf", "later"}
    assert b"\r" not in (clone / ".ci/run").read_bytes()
