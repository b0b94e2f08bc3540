import json

import arviz
import numpy as np
import pytest
import xarray as xr
from arviz_base import from_dict

import bayesreport
from bayesreport import ReportError
from bayesreport.backends.arviz.reader import read_arviz, read_groups


def tree():
    rng = np.random.default_rng(0)
    groups = {"posterior": {"a": rng.normal(size=(2, 50)), "r": rng.normal(size=(2, 50, 2))}}
    return from_dict(groups, coords={"land": ["Korea, South", "Côte"]}, dims={"r": ["land"]})


def test_files_and_live_objects_agree(tmp_path):
    tree().to_netcdf(tmp_path / "fit.nc", engine="h5netcdf")
    sources = [tmp_path / "fit.nc", tree(), arviz.from_netcdf(tmp_path / "fit.nc")]
    reports = [bayesreport.collect(source) for source in sources]
    assert len({report.evidence["fingerprint"] for report in reports}) == 1
    table = reports[0].quantities
    assert table["quantity"].tolist() == ["a", "r[Korea, South]", "r[Côte]"]
    assert table["mean"][1] == pytest.approx(float(tree().posterior["r"][..., 0].mean()))


def test_what_is_no_fit_is_refused(tmp_path):
    (tmp_path / "junk.nc").write_bytes(b"not netCDF")
    with pytest.raises(ReportError, match=r"junk\.nc is not a readable"):
        bayesreport.collect(tmp_path / "junk.nc")
    with pytest.raises(ReportError, match="no posterior group"):
        bayesreport.collect(xr.DataTree())
    with pytest.raises(ReportError, match="Cannot read a fit from a dict"):
        bayesreport.collect({})


def test_a_small_file_that_expands_past_the_limit_is_refused(tmp_path):
    import h5netcdf

    with h5netcdf.File(tmp_path / "bomb.nc", "w") as file:
        group = file.create_group("posterior")
        group.dimensions = {"chain": 4, "draw": 1000, "k": 10**7}
        group.create_variable("x", ("chain", "draw", "k"), float, chunks=(1, 10, 1000))
    with pytest.raises(ReportError, match="past the limit"):
        bayesreport.collect(tmp_path / "bomb.nc")


def read(statistics=None, attrs=None, chains=2, **groups):
    """A fit whose statistics are given by name, with draws for `groups` given by their size."""
    rng = np.random.default_rng(0)

    def group(sizes):
        return xr.Dataset(
            {
                name: (("chain", "draw", f"{name}_dim"), rng.normal(size=(chains, 50, size)))
                for name, size in sizes.items()
            }
        )

    found = {
        name: each if isinstance(each, xr.Dataset) else group(each) for name, each in groups.items()
    }
    found["posterior"] = group({"a": 2}).assign_attrs(attrs or {})
    if statistics:
        columns = {
            k: (("chain", "draw"), np.resize(v, (chains, 50))) for k, v in statistics.items()
        }
        found["sample_stats"] = xr.Dataset(columns)
    return read_groups(found)


NUTS = {"tree_depth": 3, "diverging": False, "lp": [-1.0, -2.0]}
PYMC = {"inference_library": "pymc", "tuning_steps": 10}
NUMPYRO = {"inference_library": "numpyro"}


@pytest.mark.parametrize(
    ("given", "kind", "algorithm"),
    [
        (
            {"attrs": {"inference_library": "emcee"}, "statistics": {"lp": 1.0}},
            "walkers",
            "ensemble",
        ),
        ({"attrs": {"inference_library": "pymc"}, "chains": 1}, "approximation", "variational"),
        ({"attrs": PYMC, "chains": 1}, "mcmc", None),
        ({"fit": {"covariance_matrix": 4}}, "approximation", "laplace"),
        ({"pathfinder": {"pareto_k": 1}}, "approximation", "pathfinder"),
        ({"attrs": PYMC, "statistics": NUTS}, "mcmc", "nuts"),
        ({"attrs": PYMC, "statistics": NUTS | {"nstep_in": 1}}, "mcmc", "compound"),
        ({"attrs": PYMC, "statistics": {"scaling": 1.0}}, "mcmc", "metropolis"),
        ({"attrs": NUMPYRO, "statistics": NUTS | {"n_steps": [3, 7]}}, "mcmc", "nuts"),
        ({"attrs": NUMPYRO, "statistics": NUTS | {"n_steps": 6}}, "mcmc", "hamiltonian"),
    ],
)
def test_the_algorithm_is_known_by_its_marks(given, kind, algorithm):
    settings = read(**given).settings
    assert (settings.kind, settings.algorithm) == (kind, algorithm)


def test_nutpie_records_its_settings_and_pymc_is_credited():
    adaptation = {"step_size_settings": {"target_accept": 0.97}}
    recorded = {"settings": {"seed": 2**63 + 5, "maxdepth": 12, "adapt_options": adaptation}}
    attrs = {"inference_library": "nutpie", "tuning_steps": 300}
    settings = read(NUTS, attrs | {"inference_library_settings": json.dumps(recorded)}).settings
    assert (settings.seed, settings.max_depth, settings.target_accept) == (2**63 + 5, 12, 0.97)
    assert [each.name for each in settings.software] == ["nutpie", "PyMC"]
    assert read(NUTS, attrs | {"inference_library_settings": "[1"}).settings.seed is None


@pytest.mark.parametrize(
    ("terms", "simulated", "paired"),
    [
        ({"log_lik": 8}, {"y_rep": 8}, True),
        ({"log_lik": 8, "log_lik_test": 8}, {"y_rep": 8, "mu": 8}, True),
        ({"log_lik_test": 8}, {"y_pred": 8}, False),
        ({"log_lik": 3}, {"mu": 8}, False),
        ({"y": 1}, {}, False),
    ],
)
def test_only_terms_and_replicates_of_the_fitted_data_are_used(terms, simulated, paired):
    observed = xr.Dataset({"y": ("row", np.arange(8.0))})
    fit = read(log_likelihood=terms, posterior_predictive=simulated, observed_data=observed)
    found = [(o.name, len(o.log_lik), len(o.replicated)) for o in fit.outcomes]
    assert found == [("y", 8, 8)] * paired


def test_dimensions_and_index_vectors_are_named():
    data = tree()
    data["constant_data"] = xr.Dataset({"land_idx": ("row", [0, 1, 1])})
    fit = read_arviz(data)
    assert fit.dimensions == {"r": ("land",)}
    assert fit.groupings["land"].levels == ("Korea, South", "Côte")
    assert fit.groupings["land"].codes.tolist() == [0, 1, 1]
