import pytest
from support import talk

import isu
from isu import limits, shipped

TRIP = (shipped.DOMAINS / "trip" / "trip.isu").read_text()


def test_a_theory_beside_the_file_comes_before_a_shipped_one(write):
    write("qud.isu", (shipped.THEORIES / "qud.isu").read_text().replace("selectAsk", "myAsk"))
    assert isu.load(write("trip.isu", TRIP)).start().trace[0].name == "myAsk"


def test_a_domain_can_be_a_folder(write, tmp_path):
    ontology, words = TRIP.split("LANGUAGE: en")
    write("d/any.isu", ontology)
    write("d/english.isu", "LANGUAGE: en" + words)
    write("d/german.isu", 'LANGUAGE: de SAY: ask(_) = "Wohin?"')
    for name in ("d", "d/any.isu"):
        assert isu.load(tmp_path / name).start().text == "Where do you want to go?"
    assert isu.load(tmp_path / "d", language="de").start().text == "Wohin?"
    with pytest.raises(isu.Error, match="it has en and de"):
        isu.load(tmp_path / "d", language="fr")


@pytest.mark.parametrize(
    "line",
    ['USES: qud TABLE: "../secret.csv"', 'USES: qud TABLE: "link.csv"', "USES: '../secret'", "USES: link"],
)
def test_nothing_outside_the_folder_is_read(write, line):
    path = write("inner/d.isu", f"DOMAIN: d PRED: a {line}")
    for suffix, text in ((".csv", "a\nyes"), (".isu", "THEORY: secret EXTENDS: qud")):
        path.with_name(f"link{suffix}").symlink_to(write(f"secret{suffix}", text))
    with pytest.raises(isu.Error, match="outside the folder"):
        isu.load(path)


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + TRIP.replace("\n", "\r\n"),
        TRIP.replace("\n", "\r"),
        TRIP.replace(": ", ":\u00a0").replace("  ", "\t"),
        TRIP.replace('= "', "= “").replace('"\n', "”\n").replace('" | "', "” | “"),
        TRIP.replace("SORT:", "sort ：").replace("(city),", "（city），"),
    ],
)
def test_a_file_as_people_save_it(tmp_path, saved):
    (tmp_path / "t.isu").write_bytes(saved.encode())
    assert talk(isu.load(tmp_path / "t.isu"), "Great Malvern")[-1].text == "Where are you leaving from?"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"#" * (limits.FILE_BYTES + 1), "larger than 4,000,000 bytes"),
        ("SORT: a = malmö".encode("latin-1"), "not UTF-8"),
        (b"", "neither a DOMAIN: nor a THEORY:"),
    ],
    ids=["large", "latin-1", "empty"],
)
def test_a_file_that_cannot_be_used(tmp_path, content, message):
    (tmp_path / "t.isu").write_bytes(content)
    with pytest.raises(isu.Error, match=message):
        isu.load(tmp_path / "t.isu")


def test_an_unknown_name_gets_a_suggestion():
    with pytest.raises(isu.Error, match="did you mean travel"):
        isu.load("travle")
