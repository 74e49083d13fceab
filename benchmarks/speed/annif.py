"""The peer: Annif with Omikuji Bonsai, in an environment of its own."""

import subprocess
import venv
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
import jieba

from benchmarks.speed.bench import Bench, Command, Cost, Row
from benchmarks.speed.load import Server, serving
from grantpath.files.taxonomies import read_taxonomy
from grantpath.proposals import Proposal

REQUIREMENT = "annif[omikuji]==1.5.0"
_PUNKT_FILES = ("abbrev_types.txt", "collocations.tab", "ortho_context.tab", "sent_starters.txt")
_ANALYSERS = {"zh": "simple(token_min_length=1)", "en": "snowball(english)"}
_PROJECT = """[{corpus}]
name={corpus}
vocab={corpus}
language={language}
analyzer={analyser}
backend=omikuji
cluster_balanced=False
cluster_k=100
max_depth=3
"""


@dataclass(frozen=True)
class Annif:
    bench: Bench
    corpus: str
    language: str

    def train(self) -> Cost:
        """Only `annif train` is timed, on two cores: Annif is not charged for preparing its input."""
        self._install()
        tree = read_taxonomy(self.bench.data / self.corpus / "taxonomy.csv")
        uris = [f"<urn:node:{node}>" for node in range(len(tree))]
        subjects, documents, project = map(self._file, ("subjects.tsv", "train.tsv", "projects.cfg"))
        lines = (f"{uri}\t{node.code} {node.name}\n" for uri, node in zip(uris, tree.nodes, strict=True))
        subjects.write_text("".join(lines), encoding="utf-8")
        with documents.open("w", encoding="utf-8") as file:
            for row in self.bench.rows(self.corpus, "train"):
                labels = tree.label_set(tree.index[code] for code in row["codes"])
                print(self._text(row), " ".join(uris[node] for node in labels), sep="\t", file=file)
        analyser = _ANALYSERS[self.language]
        project.write_text(_PROJECT.format(corpus=self.corpus, language=self.language, analyser=analyser))
        annif, name = self._program("annif"), f"annif-{self.corpus}"
        self.bench.run(
            name, [*annif, "load-vocab", "--force", "--language", self.language, self.corpus, subjects]
        )
        cost = self.bench.run(name, [*annif, "train", "--jobs", "2", self.corpus, documents], cores=2)
        self._file("trained").touch()
        return cost

    @contextmanager
    def serving(self) -> Iterator[Server]:
        self._install()
        if not self._file("trained").exists():
            self.train()
        command = [*self._program("uvicorn"), "--factory", "annif:create_app", "--no-access-log"]
        with serving(self.bench, "serve-annif", command, f"/v1/projects/{self.corpus}") as server:
            yield server

    def posts(self, server: Server, rows: list[Row]) -> list[httpx.Request]:
        route = f"/v1/projects/{self.corpus}/suggest"
        requests = [
            server.client.build_request("POST", route, data={"text": self._text(row)}) for row in rows
        ]
        if not server.answer(requests[0]).json()["results"]:
            raise SystemExit("Annif answers with no subjects, so its timing would mean nothing")
        return requests

    def _text(self, row: Row) -> str:
        """Annif cannot cut Chinese into words, so it gets them ready cut, at no cost to its time."""
        text = " ".join(
            Proposal(title=row["title"], keywords=row["keywords"], abstract=row["abstract"]).texts
        )
        return " ".join((" ".join(jieba.cut(text)) if self.language == "zh" else text).split())

    def _file(self, name: str) -> Path:
        return self.bench.path(f"annif/{self.corpus}", name)

    def _program(self, name: str) -> Command:
        return [
            "env",
            "ANNIF_CONFIG=annif.default_config.ProductionConfig",
            f"ANNIF_PROJECTS={self._file('projects.cfg')}",
            f"ANNIF_DATADIR={self._file('data')}",
            self.bench.annif_environment / "bin" / name,
        ]

    def _install(self) -> None:
        home = self.bench.annif_environment
        if not (home / "bin/annif").exists():
            venv.create(home, with_pip=True)
            subprocess.run([home / "bin/pip", "install", "--quiet", REQUIREMENT], check=True)
        # Annif downloads NLTK's sentence data unless it finds some. Words are cut as well with empty files.
        punkt = home / "nltk_data/tokenizers/punkt_tab/english"
        punkt.mkdir(parents=True, exist_ok=True)
        for name in _PUNKT_FILES:
            (punkt / name).touch()
