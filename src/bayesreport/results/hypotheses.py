"""Each hypothesis under the main fit and under every other prior."""

from collections.abc import Collection
from dataclasses import dataclass

from bayesreport.errors import ReportError
from bayesreport.jobs.request import rival
from bayesreport.project.schema import Hypothesis
from bayesreport.reasons import Reason
from bayesreport.results.analysis import Analysis
from bayesreport.results.comparability import same_observations
from bayesreport.results.decisions import Support, between_models, weigh

Sound = Collection[str | None]
"""The keys of the fits that did not fail their diagnostics. None is the main fit."""


@dataclass(frozen=True)
class Tested:
    """The evidence on one hypothesis, and the same under each usable prior variant."""

    main: Support
    variants: dict[str, Support]


def _under(analysis: Analysis, hypothesis: Hypothesis, key: str | None, sound: Sound) -> Support:
    if hypothesis.against is None:
        return weigh(analysis.others[key] if key else analysis, hypothesis)
    other, marginals = rival(analysis.project, hypothesis.against).key, analysis.study.marginals
    if other not in sound or None not in sound:
        return Support(refused=Reason("rival_unusable"))
    if not same_observations(analysis, analysis.others[other]):
        return Support(refused=Reason("other_observations"))
    unknown = Reason("no_marginal_likelihood")
    return between_models(
        marginals.get(key, unknown), marginals.get(other, unknown), hypothesis.threshold
    )


def test_all(analysis: Analysis, sound: Sound) -> tuple[Tested, ...]:
    """In the order of the project file."""
    requests = (run.request for run in analysis.study.runs)
    keys = [r.key for r in requests if r.key in sound and r.purpose in ("variance", "effect")]
    tested = []
    for hypothesis in analysis.project.hypotheses:
        main, variants = _under(analysis, hypothesis, None, sound), {}
        for key in () if main.refused else keys:
            try:
                variants[key] = _under(analysis, hypothesis, key, sound)
            except ReportError:
                variants[key] = Support(refused=Reason("no_quantity"))
        tested.append(Tested(main, variants))
    return tuple(tested)
