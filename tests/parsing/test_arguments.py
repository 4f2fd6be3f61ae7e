from metaphorist.parsing.arguments import find_arguments


def test_of_two_candidates_the_one_nearer_to_the_verb_counts():
    # "Problem is we sold it them": an outer subject, and a second object
    tags = ["NOUN", "AUX", "PRON", "VERB", "PRON", "PRON"]
    arcs = [(3, "nsubj"), (3, "cop"), (3, "nsubj"), (None, "root"), (3, "obj"), (3, "dobj")]
    subjects, objects = find_arguments(tags, arcs)
    assert (subjects[3], objects[3]) == (2, 4)


def test_only_verbs_have_arguments():
    assert find_arguments(["PRON", "ADJ"], [(1, "nsubj"), (None, "root")]) == ([None] * 2,) * 2
