"""What surrounds the scores can change without the model, and gives what a new run gives."""

import pytest

CONLLU = "# newdoc id = d\n1\tHope\t_\t_\t_\t_\t_\t_\t_\t_\n2\tfell\t_\t_\t_\t_\t_\t_\t_\t_\n\n"


@pytest.fixture
def same_as_new(detect, contents):
    """Runs into `out` again, which must score `share` of the text, and into a new folder."""

    def check(*flags, share="100%"):
        flags = ("in", "--model", "bilstm-crf", *flags)
        assert f"{share} of the text is already scored" in detect(*flags, "--output", "out").err
        detect(*flags, "--output", "new")
        assert contents("out") == contents("new")

    return check


@pytest.fixture
def scored(detect, write, sentences):
    write("in/long.txt", (" " * 200).join(sentences(300)))
    write("in/posts.csv", 'id,text,year\n1,"Prices soared, ""fast"".",1990\n2,,1991\n')
    write("in/tagged.conllu", CONLLU)
    detect("in", "--model", "bilstm-crf", "--output", "out")


@pytest.mark.parametrize("output_format", ["csv", "conllu", "vertical", "highlight"])
def test_new_metadata_and_a_further_format(scored, same_as_new, write, output_format):
    path = write("meta.csv", "file,party\nlong,Green\nposts,Tory\ntagged,Whig\n")
    same_as_new("--metadata", path, "--format", output_format, "--group-by", "party")


def test_new_ids_and_columns(scored, same_as_new, write):
    write("in/posts.csv", 'id,text,who\nx,"Prices soared, ""fast"".",Ada\ny,,Bob\n')
    same_as_new()


def test_a_new_column_in_another_file_scores_only_that_file(detect, same_as_new, write):
    write("in/a.csv", "text\nHope died.\n")
    detect("in", "--model", "bilstm-crf", "--output", "out", "--format", "csv")
    write("in/b.csv", "text,year\nHope fell.,1990\n")
    same_as_new("--format", "csv", share="50%")


def test_other_domains_reach_every_file(scored, same_as_new, write, contents):
    write("scheme.csv", "lemma,domain\nsoar,flying\nattack,quarrel\n")
    same_as_new("--domains", "scheme.csv", "--format", "csv")
    assert all(b"quarrel" in contents("out")[file] for file in ("long.jsonl", "long.tokens.csv"))
    same_as_new()
    assert not any(b"quarrel" in content for content in contents("out").values())
