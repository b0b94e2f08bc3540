"""What the comments of a CmdStan or RStan CSV file say about the run."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bayesreport.errors import ReportError
from bayesreport.fits.fit import Settings, Software

_SETTING = re.compile(r"#\s*(\w+)\s*=\s*(.*?)\s*(?:\(Default\))?\s*$")
_SECONDS = re.compile(r"([\d.]+(?:e[-+]?\d+)?) seconds \(Total\)")
_WITHOUT_DRAWS = {
    "optimize": "an optimiser's point estimate",
    "optim": "an optimiser's point estimate",
    "diagnose": "a gradient test",
    "log_prob": "log densities",
    "generate_quantities": "generated quantities alone",
}


@dataclass(frozen=True)
class Header:
    """The `name = value` comments of one file. Where a name recurs, the first value stands."""

    path: Path
    values: dict[str, str]
    rstan: bool
    seconds: float | None

    @staticmethod
    def parse(path: Path, comments: Sequence[str]) -> "Header":
        """Read the comments, and refuse the output of a method that makes no draws."""
        values: dict[str, str] = {}
        for match in filter(None, map(_SETTING.match, comments)):
            values.setdefault(match[1], match[2])
        text = "\n".join(comments)
        if "Point Estimate Generated" in text:
            values["method"] = "optim"
        if made := _WITHOUT_DRAWS.get(values.get("method", "")):
            raise ReportError(
                f"{path} holds no posterior draws: it is {made} (method {values['method']})."
            )
        seconds = _SECONDS.search(text)
        rstan = "sampler_t" in values or "chain_id" in values
        return Header(path, values, rstan, float(seconds[1]) if seconds else None)

    def number(self, *names: str) -> float | None:
        """The first of these settings that is recorded."""
        name = next((name for name in names if name in self.values), None)
        try:
            return None if name is None else float(self.values[name])
        except ValueError:
            raise ReportError(f"{self.path}: the header's {name} is not a number.") from None

    def count(self, *names: str) -> int | None:
        """A whole-number setting."""
        value = self.number(*names)
        return int(value) if value is not None and abs(value) < 1e19 else None

    def flag(self, *names: str) -> bool | None:
        """A setting written as 0/1 or as false/true."""
        return next((self.values[n] in ("1", "true") for n in names if n in self.values), None)

    @property
    def method(self) -> str:
        """CmdStan's name for the method."""
        if self.values.get("algorithm") in ("meanfield", "fullrank"):
            return "variational"
        return self.values.get("method", "sample")

    @property
    def warmup(self) -> int | None:
        """Warmup iterations, before thinning."""
        return self.count("num_warmup", "warmup")

    @property
    def iterations(self) -> int | None:
        """Sampling iterations, before thinning. RStan's `iter` includes warmup."""
        if self.method != "sample":
            return None
        total = self.count("iter") if self.rstan else None
        return self.count("num_samples") if total is None else total - (self.warmup or 0)

    def after_thinning(self, iterations: int) -> int:
        """How many rows that many iterations leave."""
        return -(-iterations // max(1, self.count("thin") or 1))

    @property
    def algorithm(self) -> str | None:
        """The algorithm, by the names that the templates know."""
        if self.method != "sample":
            return self.values.get("algorithm") if self.method == "variational" else self.method
        named = self.values.get("sampler_t") or self.values.get("engine")
        named = (named or self.values.get("algorithm", "")).partition("(")[0].lower()
        return {"static": "hmc"}.get(named, named) or None

    @property
    def version(self) -> str | None:
        """The version of Stan."""
        parts = [self.values.get(f"stan_version_{part}") for part in ("major", "minor", "patch")]
        return ".".join(filter(None, parts)) or None

    def identity(self) -> dict[str, object]:
        """What all chains of one run share."""
        return {
            "model": self.values.get("model"),
            "method": self.algorithm,
            "Stan version": self.version,
            "warmup": self.warmup,
            "thinning": self.count("thin"),
            "adapt_delta": self.number("delta", "adapt_delta"),
            "maximum tree depth": self.count("max_depth", "max_treedepth"),
        }


def run_settings(headers: Sequence[Header], moves: bool) -> Settings:
    """The settings of a run. `moves` is false where the sampler had no parameters to move."""
    first = headers[0]
    seeds = [header.count("seed") for header in headers]
    # Older versions print -1 where they took the seed from the clock.
    known = tuple(seed for seed in seeds if seed is not None and seed != -1)
    seed = None if len(known) < len(seeds) else known[0] if len(set(known)) == 1 else known
    times = [header.seconds for header in headers if header.seconds is not None]
    seconds = sum(times) if len(times) == len(headers) else None
    interface = Software("RStan" if first.rstan else "CmdStan")
    software = (Software("Stan", first.version), interface) if first.values else ()
    if first.method != "sample":
        return Settings(
            kind="approximation",
            algorithm=first.algorithm,
            software=software,
            seed=seed,
            seconds=seconds,
        )
    if not moves or first.algorithm == "fixed_param":
        return Settings(
            kind="fixed_parameters",
            algorithm="fixed_param",
            software=software,
            thin=first.count("thin"),
            seed=seed,
            seconds=seconds,
        )
    metric = re.search(r"\w+_e\b", first.values.get("metric") or first.values.get("sampler_t", ""))
    adapted = first.flag("engaged", "adapt_engaged")
    return Settings(
        algorithm=first.algorithm,
        software=software,
        warmup=first.warmup,
        thin=first.count("thin"),
        seed=seed,
        adapted=adapted,
        target_accept=None if adapted is False else first.number("delta", "adapt_delta"),
        max_depth=first.count("max_depth", "max_treedepth"),
        metric=metric[0] if metric else None,
        seconds=seconds,
    )
