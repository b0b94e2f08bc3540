"""The reasons that the code gives, against the clauses that word them."""

import ast

from support import ROOT

from bayesreport.reasons import Reason, wording


def test_every_reason_has_a_clause_with_room_for_its_subjects_and_no_clause_is_idle():
    trees = (ast.parse(path.read_text("utf-8")) for path in (ROOT / "src").rglob("*.py"))
    calls = [
        node.args
        for tree in trees
        for node in ast.walk(tree)
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "Reason"
    ]
    given = {(key.value, len(subjects)) for key, *subjects in calls}
    assert given == {(key, clause.count("{}")) for key, clause in wording().items()}


def test_a_reason_can_hold_another_and_a_name_with_braces():
    reason = Reason("in_other_model", Reason("improper", "b{0}"))
    assert str(reason) == "in the other model, the prior of b{0} is improper"
