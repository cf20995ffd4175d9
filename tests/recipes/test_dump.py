"""The dump reader, on a tiny dump about made-up subjects."""

import bz2
from xml.sax.saxutils import escape

import pytest
import typer

from recipes.names.dump import read_dump
from recipes.names.wiki import Wiki
from recipes.wiki.passages import Page

DETUS = """{{Short description|Borixian footballer (born 1970)}}
{{About|the footballer|other uses|Detus (disambiguation)}}
{{Infobox football biography
| birth_date = {{birth date and age|1970|3|4|df={{yesno|y}}}}

| clubs = [[Aldan Rovers]], ''on loan
}}
[[File:Detus.jpg|thumb|Detus plays a match at [[Orvel Park]] in 1994.]]
<!-- Please keep the lead short.
== Not a heading ==
-->
'''Cumel Detus''' ({{IPA|bx|ˈkumel|lang}}; born 4 March 1970) is a retired
[[Association_football#Players|footballer]].<ref name="a">{{cite web|title=Detus}} A note.</ref>
<!-- Checked. -->
He lives in [[Borix]].<ref name="a" />

Detus wrote ''[[Ode: Part 2]]'' in&nbsp;2001. It is a [[wikt:memoir|memoir]].

He has [[#Career|two medals]].{{disambiguation needed|date=May 2020}}
[[Category:Footballers from Borix]]

== Career ==
He played for [[Tessin United]] for years.
"""
BORIX = """__NOTOC__
:''This page is about the city.''
{| class="wikitable"
| The table has some words.
|}
[[image:Borix.png|The harbour is seen at dawn.]]
'''Borix''' ({{IPAc-en|b|ɒ}}, {{respell|BOR|iks}}) is a city on the [[Aldan (river)|Aldan]].
* This item is in a list.
"""
EXPECTED = Wiki(
    pages=[
        Page(
            ["Cumel Detus"],
            ["Cumel Detus ( born 4 March 1970 ) is a retired footballer .", "He lives in Borix ."],
        ),
        Page(["Borix"], ["Borix is a city on the Aldan ."]),
    ],
    links=[
        ("Aldan Rovers", "Aldan Rovers"),
        ("Orvel Park", "Orvel Park"),
        ("footballer", "Association football"),
        ("Borix", "Borix"),
        ("Ode: Part 2", "Ode: Part 2"),
        ("Aldan", "Aldan (river)"),
        ("Borix City", "Borix"),
    ],
    bodies=[["Detus wrote Ode : Part 2 in 2001 .", "It is a memoir ."], ["He has two medals ."]],
)


def page(title, text, namespace=0, redirect=None):
    element = f'<redirect title="{redirect}" />' if redirect else ""
    return (
        f"<page><title>{title}</title><ns>{namespace}</ns><id>1</id>{element}<revision><id>2</id>"
        f'<model>wikitext</model><text xml:space="preserve">{escape(text)}</text></revision></page>'
    )


def dump_parts(pages, version="0.11"):
    header = (
        f'<mediawiki xmlns="http://www.mediawiki.org/xml/export-{version}/" xml:lang="en">'
        "<siteinfo><sitename>Wikipedia</sitename></siteinfo>"
    )
    return [part.encode() for part in (header, *pages, "</mediawiki>")]


def multistream(parts):
    return b"".join(map(bz2.compress, parts))


PAGES = [
    page("Cumel Detus", DETUS),
    page("Borix", BORIX),
    page("Borix City", "#REDIRECT [[borix]]\n{{R from alternative name}}", redirect="Borix"),
    page("Port of Borix", "#REDIRECT [[Borix#Port]]", redirect="Borix"),
    page("Borixians", "#REDIRECT [[:Category:Borixians]]", redirect="Category:Borixians"),
    page("Talk:Borix", "I doubt that [[Borix]] is a city.", namespace=1),
    page("Aldan", "'''Aldan''' may refer to:\n* [[Aldan Rovers]]\n== Other ==\n{{Disambiguation}}"),
    page("Orvel (disambiguation)", "'''Orvel''' is a park in [[Borix]]."),
    page("Tessin", "{{Infobox river|mouth=[[Borix]]}}\n== Course ==\nIt flows to the north."),
    page("Blank", ""),
]
PARTS = dump_parts(PAGES)
XML = b"".join(PARTS)
DUMPS = {
    "plain.xml": XML,
    "older.xml": b"".join(dump_parts(PAGES, version="0.10")),
    "packed.xml.bz2": bz2.compress(XML),
    "multistream.xml.bz2": multistream(PARTS),
}
BAD_FILES = {
    "missing.xml": (None, "No such file"),
    "empty.xml": (b"", "no element found"),
    "notes.xml": (b"Borix is a city.", "syntax error"),
    "feed.xml": (b"<feed><page/></feed>", "root element is <feed>"),
    "unpacked.xml.bz2": (XML, "Invalid data stream"),
    "cut.xml": (b"".join(PARTS[:3]), "no element found"),
    "cut.xml.bz2": (bz2.compress(XML)[:-100], "ended before"),
    "cut-between-streams.xml.bz2": (multistream(PARTS[:3]), "no element found"),
}


@pytest.mark.parametrize("name", DUMPS)
def test_reads_leads_links_and_bodies(tmp_path, name):
    (path := tmp_path / name).write_bytes(DUMPS[name])
    assert read_dump(path) == EXPECTED


def test_equal_strings_are_stored_once(tmp_path):
    (path := tmp_path / "dump.xml").write_bytes(XML)
    strings = [string for link in read_dump(path).links for string in link]
    assert len(set(map(id, strings))) == len(set(strings))


@pytest.mark.parametrize(
    ("text", "sentence"),
    [
        ("'''Orvel''' (OP; {{lang|bx|Orvl}}) is a park.", "Orvel ( OP ) is a park ."),
        ("Orvel (OP; {{IPA|o}}; once Orv) is a park.", "Orvel ( OP ; once Orv ) is a park ."),
        ("Orvel (''{{lang|bx|Orvl}}'') is a park.", "Orvel is a park ."),
        ("''Orvel'''s park is<br />large.", "Orvel 's park is large ."),
        ("Orvel is <small>a park<ref>A note.</ref></small>.", "Orvel is a park ."),
        ("<gallery>\nA.png|The gate is old.\n</gallery>\nOrvel is a park.", "Orvel is a park ."),
    ],
)
def test_markup_leaves_a_clean_sentence(tmp_path, text, sentence):
    (path := tmp_path / "dump.xml").write_bytes(b"".join(dump_parts([page("Orvel", text)])))
    assert read_dump(path).pages == [Page(["Orvel"], [sentence])]


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_is_refused_with_its_name_the_cause_and_the_remedy(tmp_path, name):
    content, cause = BAD_FILES[name]
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(typer.BadParameter, match=f"{name} .*{cause}.*Download enwiki"):
        read_dump(tmp_path / name)
