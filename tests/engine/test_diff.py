from tests.harness import ROOT

PORT = f"--module '{ROOT / 'tests/hive/other_choices.mjs'}'"


def test_a_port_with_fresh_ids_and_choices_of_its_own_agrees_with_itself(cli, node):
    assert cli("diff", "--suite", "hive", PORT, PORT).status == 0


def test_a_difference_is_found_whichever_target_comes_first(cli, node):
    one, other = (
        cli("diff", "--suite", "hive", *pair) for pair in [(PORT, "reference"), ("reference", PORT)]
    )
    assert (one.status, other.status) == (1, 1)
    assert "hive/fixtures/createEnvelope" in one.ids("fail", "error") & other.ids("fail", "error")
