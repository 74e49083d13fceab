"""Reads a taxonomy that is published as SKOS, in Turtle, N-Triples or RDF/XML."""

import re
from typing import Any

from grantpath.errors import GrantpathError, InputError
from grantpath.taxonomy import Node

_LANGUAGES = ("zh", "en", "")  # for names, where there are several


def is_skos(start: bytes) -> bool:
    is_rdf = re.match(rb"(\xef\xbb\xbf)?\s*([@#<{\[]|prefix|base)", start, re.IGNORECASE)
    return bool(is_rdf and re.search(rb"w3\.org/2004/02/skos/core|w3\.org/1999/02/22-rdf-syntax-ns", start))


def skos_nodes(content: bytes) -> list[Node]:
    """A concept's code is its notation, or else the end of its address. Its other labels are its keywords."""
    try:
        from rdflib import OWL, RDF, SKOS, Graph, Literal, Namespace
    except ImportError:
        raise GrantpathError(
            'SKOS needs the extra `train`: in the checkout, run pip install ".[train]"'
        ) from None
    literal_labels = Namespace("http://www.w3.org/2008/05/skos-xl#")
    text = content.removeprefix(b"\xef\xbb\xbf").lstrip()
    if text.startswith((b"{", b"[")):  # its reader would fetch the contexts that the file names
        raise InputError("it is SKOS in JSON-LD; download it as Turtle or RDF/XML")
    try:
        graph = Graph().parse(data=text, format="xml" if re.match(rb"<(\?xml|!|rdf:)", text) else "turtle")
    except Exception as error:  # each of rdflib's parsers has errors of its own
        raise InputError(f"it is not sound Turtle or RDF/XML: {str(error).strip().splitlines()[0]}") from None

    def labels(concept: Any, kind: str) -> list[Any]:
        indirect = literal_labels[kind] / literal_labels.literalForm
        found = [*graph.objects(concept, SKOS[kind]), *graph.objects(concept, indirect)]
        return sorted((label for label in found if isinstance(label, Literal)), key=_preference)

    typed = {*graph.subjects(RDF.type, SKOS.Concept), *graph.subjects(SKOS.broader)}
    codes = {
        concept: min(
            map(str, graph.objects(concept, SKOS.notation)), default=re.split("[/#]", str(concept))[-1]
        )
        for concept in typed - set(graph.subjects(OWL.deprecated, Literal(True)))
    }
    nodes: list[Node] = []
    for concept, code in sorted(codes.items(), key=lambda item: item[1]):
        names = labels(concept, "prefLabel")
        own_language = [
            str(label)
            for label in labels(concept, "altLabel")
            if names and label.language == names[0].language
        ]
        above = {*graph.objects(concept, SKOS.broader), *graph.subjects(SKOS.narrower, concept)}
        parents = sorted(codes[other] for other in above if other in codes)
        if len(parents) > 1:
            raise InputError(f"{code} has a second parent: it lies under {' and '.join(parents)}")
        name = str(names[0]) if names else code
        nodes.append(Node(code, name, parents[0] if parents else None, tuple(own_language), len(nodes) + 1))
    return nodes


def _preference(label: Any) -> tuple[int, str, str]:
    language = (label.language or "").partition("-")[0]
    return _LANGUAGES.index(language) if language in _LANGUAGES else len(_LANGUAGES), language, str(label)
