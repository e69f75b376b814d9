from hamwise.util.sampling import interleaved, mix_evenly


def test_each_group_is_spread_over_the_whole_length_in_its_own_order():
    assert mix_evenly("abcdXY", str.isupper) == list("aXbcYd")


def test_ties_keep_their_order_but_ham_comes_before_spam():
    assert mix_evenly("bbaa", str) == list("baba")
    assert interleaved([True, True, False, False]) == [2, 0, 3, 1]
