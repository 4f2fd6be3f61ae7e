"""`report.html`: one page that needs no other file and runs no script."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from importlib import resources
from string import Template

from metaphorist.corpus.report.plot import Point, describe, plot
from metaphorist.corpus.run.scoring import Metaphor
from metaphorist.corpus.study.findings import MIN_RANKED_WORDS, RESAMPLES, Findings, Group, total

_LISTED = 25
_MAX_GROUP_ROWS = 500


def render_report(
    findings: Findings,
    groups: Sequence[Group],
    *,
    group_by: str | None,
    settings: Mapping[str, object],
    problems: Sequence[str],
) -> str:
    template = (resources.files("metaphorist.corpus.report") / "report.html").read_text("utf-8")
    heading = "Density" if group_by is None else f"Density by {group_by}"
    all_words = [Point(g.name, g.documents, g.tally.words, g.density) for g in groups]
    content = [Point(g.name, g.documents, g.tally.content_words, g.content_density) for g in groups]
    stated = (f"{key.replace('_', ' ')}: {value}" for key, value in settings.items())
    return Template(template).substitute(
        summary=summarise(groups),
        problems=_problems(problems),
        density_heading=escape(heading),
        density_plot=plot(all_words, label=f"{heading}, all words"),
        content_density_plot=plot(content, label=f"{heading}, content words"),
        resamples=f"{RESAMPLES:,}",
        groups=_groups(groups),
        densest=_densest(findings),
        commonest=_commonest(findings),
        most_novel=_most_novel(findings),
        concordance=_concordance(findings),
        settings=escape(" · ".join(stated)),
    )


def summarise(groups: Sequence[Group]) -> str:
    tally = total(group.tally for group in groups)
    documents = sum(group.documents for group in groups)
    summary = f"{documents:,} document{'' if documents == 1 else 's'}, {tally.words:,} words"
    if not tally.words:
        return f"{summary}."
    summary += f", {tally.metaphors:,} of them metaphors ({tally.metaphors / tally.words:.1%}"
    if tally.content_words:
        summary += f"; {tally.content_metaphors / tally.content_words:.1%} of content words"
    return f"{summary})."


def _problems(problems: Sequence[str]) -> str:
    if not problems:
        return ""
    items = "".join(f"<li>{escape(problem)}</li>" for problem in problems[:_LISTED])
    more = "<li>run.json lists more.</li>" if len(problems) > _LISTED else ""
    return f'<div class="problems"><h3>Problems with the input</h3><ul>{items}{more}</ul></div>'


def _groups(groups: Sequence[Group]) -> str:
    if len(groups) > _MAX_GROUP_ROWS:
        return f'<p class="note">The figures of all {len(groups):,} groups are in groups.csv.</p>'
    table = _table(
        {
            "Group": "",
            **dict.fromkeys(("Documents", "Words", "Density", "Content words"), "number"),
        },
        (
            (
                escape(group.name or "(none)"),
                f"{group.documents:,}",
                f"{group.tally.words:,}",
                describe(group.density),
                describe(group.content_density),
            )
            for group in groups
        ),
    )
    state = " open" if len(groups) <= 12 else ""
    return f"<details{state}><summary>The figures</summary>{table}</details>"


def _densest(findings: Findings) -> str:
    rows = [
        (escape(name), f"{tally.words:,}", f"{tally.metaphors / tally.words:.1%}")
        for name, tally in findings.densest()
    ]
    if len(rows) < 2:
        return ""
    note = f'<p class="note">Of those with at least {MIN_RANKED_WORDS} words.</p>'
    table = _table({"Document": "", "Words": "number", "Density": "number"}, rows)
    return f"<h2>The densest documents</h2>{note}{table}"


def _commonest(findings: Findings) -> str:
    uses, metaphorical = findings.uses, findings.metaphorical_uses
    table = _table(
        {"Content word": "", "Part of speech": ""}
        | dict.fromkeys(("Metaphorical uses", "All uses", "Share"), "number"),
        (
            (
                escape(lemma[0]),
                lemma[1],
                f"{metaphorical[lemma]:,}",
                f"{uses[lemma]:,}",
                f"{metaphorical[lemma] / uses[lemma]:.0%}",
            )
            for lemma in findings.commonest(_LISTED, content=True)
        ),
    )
    others = ", ".join(
        f"<em>{escape(lemma[0])}</em> ({lemma[1]}, {metaphorical[lemma]:,})"
        for lemma in findings.commonest(10, content=False)
    )
    return table + (f'<p class="note">Among other words: {others}.</p>' if others else "")


def _most_novel(findings: Findings) -> str:
    found = findings.most_novel(_LISTED)
    if not found:
        return "<p>No metaphor has a novelty score: none was found, or the model gives none.</p>"
    note = '<p class="note">From 0, conventional, to 1, novel. Each lemma is listed once.</p>'
    return note + _table(
        {"Novelty": "number", "In context": "", "Document": "source"},
        (
            (
                f"{m.novelty:.2f}",
                _in_context(m),
                escape(document),
            )
            for document, m in found
        ),
    )


def _in_context(metaphor: Metaphor) -> str:
    space = "" if metaphor.right.startswith(tuple(".,;:!?)")) else " "
    marked = f"<mark>{escape(metaphor.word)}</mark>"
    return f"{escape(metaphor.left)} {marked}{space}{escape(metaphor.right)}"


def _concordance(findings: Findings) -> str:
    sections = []
    for rank, lemma in enumerate(findings.commonest(_LISTED, content=True)):
        table = _table(
            {"Before": "left", "Metaphor": "word", "After": "", "Document": "source"},
            (
                (escape(m.left), f"<mark>{escape(m.word)}</mark>", escape(m.right), escape(name))
                for name, m in findings.examples[lemma]
            ),
            kind="concordance",
        )
        sections.append(
            f"<details{' open' if rank < 3 else ''}><summary><strong>{escape(lemma[0])}</strong> "
            f"{lemma[1]}</summary>{table}</details>"
        )
    return "".join(sections)


def _table(columns: Mapping[str, str], rows: Iterable[Sequence[str]], *, kind: str = "") -> str:
    """`columns` map headings to CSS classes. Cells are HTML."""

    def line(tag: str, cells: Iterable[str]) -> str:
        pairs = zip(columns.values(), cells, strict=True)
        return f"<tr>{''.join(f'<{tag} class={c!r}>{cell}</{tag}>' for c, cell in pairs)}</tr>"

    body = "".join(line("td", row) for row in rows)
    if not body:
        return "<p>None.</p>"
    return f'<div class="scroll"><table class="{kind}">{line("th", columns)}{body}</table></div>'
