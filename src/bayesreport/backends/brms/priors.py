"""The prior that each parameter of a brms model really got.

In brms's table a blank row inherits from the nearest more general row, and is flat if none has one.
The Stan program is the authority, so the table is held against it.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace

from bayesreport.backends.brms.formula import prefix_of, table_rows
from bayesreport.fits.draws import Draws
from bayesreport.model.description import Argument, Prior, Role
from bayesreport.model.families import FAMILIES
from bayesreport.names import variable_of
from bayesreport.rdata.objects import R

_SCALES = ("sd", "sds", "sdgp", "sigma", "sderr", "sdcar", "sdme")
_CORRELATIONS = {
    "L": "cor",
    "cor": "cor",
    "Lrescor": "rescor",
    "rescor": "rescor",
    "Lme": "corme",
    "Lcortime": "cortime",
}
_AS_REPORTED = frozenset(
    "b Intercept sd sds sdgp sigma L cor Lrescor rescor shape nu phi kappa zi hu zoi coi".split()
)
"""The classes whose density is known to be put on the very quantity that brms reports."""
_CALL = re.compile(r"\s*(\w+)\((.*)\)\s*", re.DOTALL)
_SHRINKAGE = re.compile(r"\s*(horseshoe|R2D2|lasso)\(")
_DENSITY = re.compile(
    r"(\w+)_lu?pdf\((?:to_vector\()?(\w+)(\[[^|;]*\])?\)?\s*(?:\|((?:[^();]|\([^();]*\))*))?\)"
)


@dataclass(frozen=True)
class _Row:
    prior: str
    kind: str
    coef: str
    group: str
    resp: str
    dpar: str
    nlpar: str
    lb: str
    ub: str
    bound: str
    """Before version 2.16.12, both bounds as Stan declares them."""
    source: str

    @property
    def prefix(self) -> str:
        return prefix_of(self.dpar, self.resp, self.nlpar)

    @property
    def tail(self) -> str:
        return f"_{self.prefix}".rstrip("_")

    @property
    def in_program(self) -> str:
        """A pattern for the program's variables that this row can be about."""
        tail = re.escape(self.tail)
        numbered = "L" if self.kind == "cor" else self.kind
        return {
            "b": rf"b(?:Q|s|sp|cs)?{tail}",
            "Intercept": rf"(?:first_)?Intercept{tail}(?:_\d+)?|temp{tail}_Intercept",
            "rescor": "Lrescor",
            **dict.fromkeys(("sd", "L", "cor"), rf"{numbered}_\d+"),
        }.get(self.kind, rf"{re.escape(self.kind)}{tail}(?:_\d+)*")

    def covers(self, other: "_Row") -> bool:
        """Whether the other row can inherit from this one."""
        same = (self.kind, self.dpar, self.nlpar) == (other.kind, other.dpar, other.nlpar)
        return same and all(
            getattr(self, key) in ("", getattr(other, key)) for key in ("coef", "group", "resp")
        )


class _Program:
    """What brms's generated code says of its priors."""

    def __init__(self, code: str) -> None:
        self.text = re.sub(r"//.*", "", code)
        blocks = re.search(r"(?ms)^parameters \{(.*?)^model \{", self.text)
        self.declarations = blocks[1] if blocks else ""
        declared = r"(?m)^\s*(?:real|array|\w*vector|\w*matrix|simplex|\w*ordered|cholesky\w*)"
        self.parameters = set(
            re.findall(declared + r"\b.*?[\s>\]](\w+)\s*(?:;|\[| =)", self.declarations)
        )
        self.densities = _DENSITY.findall(self.text)

    def mentioned(self, text: str) -> set[str]:
        """The parameters in a piece of Stan code."""
        return set(re.findall(r"[A-Za-z]\w*\b(?!\()", text)) & self.parameters

    def states(self, row: _Row, prior: Prior) -> bool:
        """Whether it gives a variable of the row this very density."""
        return any(
            family == prior.family and _arguments(given) == [*prior.arguments.values()]
            for family, variable, _, given in self.densities
            if re.fullmatch(row.in_program, variable)
        )

    def unlisted(self, row: _Row) -> str | None:
        """Older versions let one row serve every category, and the table does not show it."""
        own = f"{row.kind}{row.tail}"
        found = (
            f"{f}({given.strip()})" for f, v, at, given in self.densities if v == own and not at
        )
        return next(found, None) if row.dpar and row.kind in ("b", "Intercept") else None

    def bounds(self, row: _Row) -> str:
        """Those of a family's own parameters, which older tables leave out."""
        name = re.escape(row.kind + row.tail)
        found = re.search(rf"(?:real|vector)(<.*>)(?:\[\w+\])? {name};", self.declarations)
        return found[1] if found else ""


def _argument(text: str) -> Argument:
    try:
        return float(text)
    except ValueError:
        return text.strip()


def _arguments(text: str) -> list[Argument]:
    return [_argument(each) for each in re.split(r",(?![^()]*\))", text) if each.strip()]


def _bounds(line: Sequence[_Row], program: _Program) -> list[Argument | None]:
    declared = next((row.bound for row in line if row.bound), program.bounds(line[0]))
    stated = dict(re.findall(r"(lower|upper)\s*=\s*(.+?)(?=,\s*(?:lower|upper)\s*=|>$)", declared))
    texts = (
        next((text for row in line if (text := getattr(row, column))), stated.get(side))
        for column, side in (("lb", "lower"), ("ub", "upper"))
    )
    return [None if text is None else _argument(text) for text in texts]


def _inherited(row: _Row, rows: Sequence[_Row], program: _Program, customised: bool) -> Prior:
    line = sorted(
        (r for r in rows if r.covers(row)), key=lambda r: (not r.coef, not r.group, not r.resp)
    )
    lower, upper = _bounds(line, program)
    scale = row.kind in _SCALES or re.fullmatch(r"sigma\d+", row.kind)
    role: Role = "scale" if scale else "correlation" if row.kind in _CORRELATIONS else "other"
    role = "effect" if row.kind in ("b", "Intercept") else role
    lower = 0.0 if role == "scale" and lower is None else lower
    prior = Prior(
        parameter="",
        family="flat",
        lower=lower,
        upper=upper,
        role=role,
        parameter_class=_CORRELATIONS.get(row.kind, row.kind),
        origin="flat",
        proper=None not in (lower, upper),
    )
    # A shrinkage prior takes over its whole class.
    given = [r for r in line if _SHRINKAGE.match(r.prior)]
    given += [r for r in line if r.prior.strip() not in ("", "(flat)")]
    if not given and (text := program.unlisted(row)):
        given = [replace(row, prior=text, source="")]
    if not given:
        unknown = replace(prior, family="unrecognised", proper=None, origin="program")
        return unknown if customised else prior
    giver = given[0]
    prior = replace(
        prior,
        origin="default" if giver.source == "default" else "user" if giver.source else "program",
    )
    call = _CALL.fullmatch(giver.prior)
    name = {"lkj": "lkj_corr_cholesky"}.get(call[1], call[1]) if call else ""
    values = _arguments(call[2]) if call else []
    called = re.search(rf"\b{name}(_lu?pdf)?\(", program.text)
    if name not in FAMILIES or len(values) != len(FAMILIES[name].arguments) or not called:
        return replace(prior, family="unrecognised", proper=None, statement=giver.prior)
    scaled = name == "student_t" and values[1:] != [0, 2.5]
    return replace(
        prior,
        family=name,
        arguments=dict(zip(FAMILIES[name].arguments, values, strict=True)),
        proper=True,
        from_outcome=prior.origin == "default" and (scaled or "min_Y" in giver.prior),
        level="hierarchical" if program.mentioned(giver.prior) else "top",
    )


def _intercept(row: _Row, prior: Prior, program: _Program) -> Prior:
    tail, code = re.escape(row.tail), program.text
    own, reported = f"Intercept{row.tail}", f"b_{row.prefix}Intercept"
    centred = bool(re.search(rf"\bmeans_X{tail}[;\[]", code))
    special = {f"bsp{row.tail}", f"bcs{row.tail}"} & program.parameters
    prior = replace(prior, uncentred_terms=centred and bool(special))
    if f"first_{own}" in program.parameters:
        # Equidistant thresholds have a prior on the first, and one on their spacing.
        return replace(prior, parameter=f"first_{own}", centred=centred, exact=False)
    same = re.search(rf"\bb{tail}_Intercept = (Intercept{tail}|temp{tail}_Intercept);", code)
    place = f"[{','.join(filter(None, (row.group, row.coef)))}]" * bool(row.coef)
    variable = rf"(?:{row.in_program})\b"
    ordered = re.search(rf"\bordered\[[^\]]+\] {variable}", code)
    # The components of a mixture are told apart by the order of their intercepts.
    sorted_by = re.search(rf"\b{re.escape(own)} = (ordered_Intercept\w*)", code)
    return replace(
        prior,
        parameter=own + place,
        centred=centred,
        constraint="ordered" if ordered else None,
        covers=(own + place, *[reported + place] * bool(same)),
        exact=prior.exact and not sorted_by and bool(re.search(rf"\breal(<.*>)? {variable}", code)),
        reshaped_by=(*prior.reshaped_by, *([sorted_by[1]] if sorted_by else [])),
    )


def _named(row: _Row, prior: Prior, draws: Draws, program: _Program) -> Iterator[Prior]:
    """The prior under the names that the draws have."""
    names = list(draws.variables)
    if row.kind == "Intercept":
        yield _intercept(row, prior, program)
    elif row.kind in _CORRELATIONS:
        stem = "_".join(filter(None, (_CORRELATIONS[row.kind], row.group)))
        covers = tuple(name for name in names if name.startswith(f"{stem}__"))
        terms = {term for name in covers for term in name[len(stem) + 2 :].split("__")}
        whole = bool(covers) and len(covers) == len(terms) * (len(terms) - 1) // 2
        yield replace(
            prior,
            parameter=stem,
            covers=covers,
            constraint="corr_matrix",
            size=len(terms) if whole else None,
            exact=prior.exact and whole,
        )
    else:
        stems = [
            f"{kind}_{row.prefix}{row.coef}".rstrip("_")
            for kind in ((row.kind, "bs", "bsp", "bcs") if row.kind == "b" else (row.kind,))
        ]
        stems = [f"sd_{row.group}__{row.prefix}{row.coef}"] if row.kind == "sd" else stems
        short = re.sub(r"\W", "", re.sub(r",\s*\w+\s*=.*", "", row.coef))
        # A term with `by` has that variable in its name, and then perhaps one of its levels.
        by = re.search(r",\s*by\s*=\s*([\w.]+)", row.coef)
        ending = re.escape(by[1]) + ".*" if by else r"_?\d*"
        found = [name for name in names if name in stems][:1]
        found = found or [
            name for name in names if row.kind == "sd" and name.startswith(f"{stems[0]}:")
        ]
        found = found or [
            name
            for name in names
            if re.fullmatch(re.escape(f"{row.kind}_{row.prefix}{short}") + ending, name)
        ]
        simplex = "simplex" if prior.family == "dirichlet" else None
        exact = prior.exact and bool(found)
        yield from (
            replace(prior, parameter=name, constraint=simplex, exact=exact)
            for name in found or stems[:1]
        )


def _rotated(row: _Row, prior: Prior, rows: Sequence[_Row], draws: Draws) -> Prior:
    """Under `decomp = "QR"` a coefficient's row is about the same position of `bQ`."""
    own = {f"b_{r.prefix}{r.coef}" for r in rows if r.prefix == row.prefix}
    place = [name for name in draws.names if name in own].index(prior.parameter) + 1
    return replace(prior, parameter=f"bQ{row.tail}[{place}]", rotated=True, exact=False)


def _is_exact(row: _Row, prior: Prior, program: _Program) -> bool:
    """Whether the row alone is a fixed density that the program puts on the reported quantity."""
    values = (*prior.arguments.values(), prior.lower, prior.upper)
    if row.kind not in _AS_REPORTED or any(isinstance(value, str) for value in values):
        return False
    return prior.family == "flat" or program.states(row, prior)


def _whole_vectors(found: list[Prior]) -> list[Prior]:
    """Elements that share a prior, such as thresholds, are one vector."""
    for variable in {prior.variable for prior in found if "[" in prior.parameter}:
        parts = [prior for prior in found if prior.variable == variable]
        covers = tuple(dict.fromkeys(variable_of(name) for prior in parts for name in prior.covers))
        whole = [
            replace(prior, parameter=variable, covers=covers, size=len(parts)) for prior in parts
        ]
        if all(each == whole[0] for each in whole):
            found = [
                whole[0] if prior is parts[0] else prior
                for prior in found
                if prior not in parts[1:]
            ]
    return found


def read_priors(table: R, draws: Draws, code: str, custom: Sequence[str]) -> tuple[Prior, ...]:
    """`custom` is the author's own Stan code, which could change any prior unseen."""
    program = _Program(code)
    columns = ("class" if field.name == "kind" else field.name for field in fields(_Row))
    rows = [row for cells in table_rows(table, *columns) if (row := _Row(*cells)).kind]
    # A density or a bound that involves a parameter may bear on that parameter too.
    entangled = any(program.mentioned(f"{r.prior} {r.lb} {r.ub} {r.bound}") for r in rows)
    by_kind: dict[str, list[_Row]] = {}
    for row in rows:
        by_kind.setdefault(row.kind, []).append(row)
    found: list[Prior] = []
    for alike in by_kind.values():
        general = [row for row in alike if not row.coef]
        for row in alike:
            if not row.coef and any(other != row and row.covers(other) for other in alike):
                continue
            stan = re.compile(row.in_program)
            # Older tables have a row for all categories together, which is no parameter's own.
            spare = row.kind in ("b", "Intercept") and not row.coef
            if spare and not any(map(stan.fullmatch, program.parameters)):
                continue
            prior = _inherited(row, [row, *general], program, bool(custom))
            prior = replace(
                prior,
                exact=not (custom or entangled) and _is_exact(row, prior, program),
                reshaped_by=tuple(
                    text for text in custom if any(map(stan.fullmatch, program.mentioned(text)))
                ),
            )
            for named in _named(row, prior, draws, program):
                reported = named.parameter.startswith("b_") and named.parameter in draws
                turned = reported and f"bQ{row.tail}" in program.parameters
                found.append(_rotated(row, named, alike, draws) if turned else named)
    order = {"effect": 0, "scale": 1, "correlation": 2, "other": 3}
    return tuple(
        sorted(
            _whole_vectors(found),
            key=lambda prior: (order[prior.role], "Intercept" not in prior.parameter),
        )
    )
