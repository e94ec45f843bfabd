from lib.studies.practice.odd_persons import KINDS, Paper, flag_rates


def test_a_long_paper_shows_what_a_short_one_hides():
    short, long = flag_rates([Paper(6), Paper(120)], persons=2000).to_dict("records")
    assert max(short["false"], long["false"]) < 0.02
    assert all(short[kind] < 0.3 < 0.5 < long[kind] for kind in KINDS)
