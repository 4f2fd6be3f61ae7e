"""`report.html`, one page that needs no other file and no network, and its figures as SVG."""

import base64
import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from importlib import resources
from typing import TYPE_CHECKING

from metaphorist.corpus.report import lists, wording
from metaphorist.corpus.report.concordance import MAX_METAPHORS, Concordance
from metaphorist.corpus.report.drawing import WIDTH
from metaphorist.corpus.report.figures import density_figures, domain_figures, group_link
from metaphorist.corpus.report.findings import find
from metaphorist.corpus.report.wording import Interval, counted
from metaphorist.corpus.run.folder import OutputFolder
from metaphorist.corpus.study import comparisons
from metaphorist.corpus.study.census import Census
from metaphorist.corpus.study.measures import Measure
from metaphorist.corpus.study.statistics import LEVEL
from metaphorist.corpus.study.study import Study
from metaphorist.corpus.study.topics import ALL
from metaphorist.detector import SHIPPED_MODELS
from metaphorist.tally import Tally

if TYPE_CHECKING:
    from jinja2 import Environment

REPORT_FILE = "report.html"

_MAX_GROUP_ROWS = 500
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_report(
    study: Study, folder: OutputFolder, *, settings: Mapping[str, object], problems: Sequence[str]
) -> None:
    census, environment = study.census, _environment()
    densities, domains = density_figures(study), domain_figures(study)
    for figure in (*densities, *(figure for own in domains.values() for figure in own)):
        with folder.create(figure.file) as file:
            file.write(environment.get_template("figure.svg").render(figure=figure, is_file=True))
    script = (resources.files(__package__) / "templates/report.js").read_text("utf-8")
    has_domain, topics = census.domain_of >= 0, study.comparisons.measures.topics
    page = environment.get_template("report.html").generate(
        summary=summarise(census),
        tally=census.tally,
        documents=len(census.group_of),
        options=census.options,
        settings=settings,
        problems=problems,
        findings=find(study),
        tests=study.comparisons.tests,
        plan=study.comparisons.plan,
        densities=densities,
        domains=domains,
        group_count=len(census.groups),
        groups=list(_group_rows(study)) if len(census.groups) <= _MAX_GROUP_ROWS else [],
        commonest={topic: lists.commonest(study, topic, has_domain, 15) for topic in topics},
        plain=lists.commonest(study, ALL, census.is_content & ~has_domain, 10),
        small=lists.commonest(study, ALL, ~census.is_content, 10),
        novel=lists.most_novel(study),
        densest=lists.densest(study),
        concordance=Concordance.of(study),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    with folder.create(REPORT_FILE) as file:
        file.writelines(page)


def summarise(census: Census) -> str:
    tally = census.tally
    summary = f"{counted(len(census.group_of), 'document')}, {tally.words:,} words"
    if not tally.words:
        return f"{summary}."
    summary += f", {tally.metaphors:,} of them metaphors ({tally.metaphors / tally.words:.1%}"
    if tally.content_words:
        summary += f"; {tally.content_metaphors / tally.content_words:.1%} of content words"
    return f"{summary})."


def _group_rows(study: Study) -> Iterator[dict[str, object]]:
    figures = study.groups
    for group, name in enumerate(study.census.groups.names):
        yield {
            "name": name or wording.NO_VALUE,
            "documents": figures.documents[group],
            "tally": Tally(*figures.tallies[group].tolist()),
            "density": Interval.at(figures.density, group),
            "content_density": Interval.at(figures.content_density, group),
            "link": group_link(study, Measure("density", ALL), group),
            "content_link": group_link(study, Measure("content_density", ALL), group),
        }


def _environment() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader(__name__.rpartition(".")[0]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "whole": "{:,.0f}".format,
        "times": wording.times,
        "counted": counted,
        "probability": wording.probability,
        "xml": lambda text: _NOT_XML.sub("\ufffd", text),
    }
    environment.globals |= {
        "ALL": ALL,
        "LEVEL": f"{LEVEL:.0%}",
        "MAX_METAPHORS": MAX_METAPHORS,
        "MIN_METAPHORS": comparisons.MIN_METAPHORS,
        "MAX_LEMMAS": comparisons.MAX_LEMMAS,
        "MAX_TOPIC_LEMMAS": comparisons.MAX_TOPIC_LEMMAS,
        "MIN_RANKED_WORDS": lists.MIN_RANKED_WORDS,
        "PERCENT": wording.PERCENT,
        "SHIPPED_MODELS": SHIPPED_MODELS,
        "WIDTH": WIDTH,
    }
    return environment
