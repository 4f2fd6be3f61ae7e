import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from metaphorist.text.form_tables import MAX_FORMS, Forms, FormTable


def numerals(start, count):
    return Forms(map(str, range(start, start + count)))


def test_a_value_is_worked_out_once_for_each_form_and_reading():
    calls = []
    table = FormTable(lambda *key: calls.append(key) or key[0] * key[1], object, readings=3)
    forms = Forms(["a", "b", "a", "a", ""])
    for _ in range(2):
        assert table(forms, np.array([1, 2, 2, 1, 0])).tolist() == ["a", "bb", "aa", "a", ""]
    assert calls == [("a", 1), ("b", 2), ("a", 2), ("", 0)]


def test_bytes_are_padded_with_zeros():
    table = FormTable(str.encode, "S3")
    assert table(Forms(["a", "b\0c", ""])).tobytes() == b"a\0\0b\0c\0\0\0"
    assert len(table(Forms())) == 0


def test_forms_outlive_the_numbers_that_they_were_given():
    table, other = FormTable(int, np.int64), FormTable(len, np.int64)
    early = numerals(0, 20)
    table(early)
    for start in (100, 50):  # each is more than the tables hold
        many = numerals(start, MAX_FORMS + 10)
        assert table(many).tolist() == list(range(start, start + len(many)))
    assert other(early).tolist() == [1] * 10 + [2] * 10
    assert table(early).tolist() == list(range(20))


def test_threads_get_their_own_values_while_the_numbers_begin_again():
    tables = FormTable(int, np.int64), FormTable(float, np.float64)

    def is_right(seed):
        numbers = random.Random(seed).choices(range(4 * MAX_FORMS), k=5000)
        forms = Forms(map(str, numbers))
        return all(table(forms).tolist() == numbers for table in tables)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(is_right, range(40)))


def test_a_form_that_fails_leaves_the_table_whole():
    table = FormTable(int, np.int64)
    with pytest.raises(ValueError, match="seven"):
        table(Forms(["6", "seven"]))
    assert table(Forms(["8", "6"])).tolist() == [8, 6]
