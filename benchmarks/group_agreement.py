"""Do the groups' means and errors agree with TAM's on `pirls`, and lme4's on `pisa_reading`?"""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import PEERS, heading, peer_table, row

import lib
from lib.models.priors import EFFECT_PRIOR

# The peers' populations are normal and their items independent, so only that fit must match theirs.
ALIKE = "rankbook, normal"
SETTINGS = {ALIKE: {"prior": "gaussian", "bundles": None}, "rankbook, default": {}}
LARGEST_GAP = 0.5  # in our posterior SDs


def in_r(rscript, script, table, method):
    with tempfile.TemporaryDirectory() as folder:
        data, out = Path(folder, "table.csv"), Path(folder, "out.csv")
        table.to_csv(data, index=False)
        subprocess.run([rscript, PEERS / script, data, str(method), out], check=True)
        return pd.read_csv(out)


def with_errors(means, errors):
    pairs = zip(means, errors, strict=True)
    return [f"{x:.3f}" + ("" if np.isnan(se) else f" ({se:.3f})") for x, se in pairs]


def shrunken(means, errors):
    """Posterior means and SDs in a normal population, under our prior for its SD, by quadrature."""
    between = np.linspace(0, 5, 2001)[:, None] ** 2
    precision = 1 / (between + errors**2)
    total = precision.sum(axis=1, keepdims=True)
    gaps = means - (precision * means).sum(axis=1, keepdims=True) / total
    deviance = (precision * gaps**2 - np.log(precision)).sum(axis=1, keepdims=True) + np.log(total)
    chance = np.exp(-(deviance + between / EFFECT_PRIOR.effect_sd) / 2).ravel()
    pull = errors**2 * precision
    given, variance = means - pull * gaps, (1 - pull) * errors**2 + pull**2 / total
    mean = np.average(given, axis=0, weights=chance)
    return mean, np.sqrt(np.average(variance + (given - mean) ** 2, axis=0, weights=chance))


def countries(rscript):
    """Yields the gaps of our normal fits from TAM's multiple-group model."""
    data = lib.datasets.load("pirls")
    print(heading(["weights", "method", *sorted(set(data.extras.country)), "SDs"]))
    for weights in (None, "studwgt"):
        label = f"`{weights}`" if weights else "none"
        table = peer_table(data, group=data.extras.country, weight=data.extras.get(weights, 1.0))
        for method, name in (("regression", "one variance"), ("groups", "own variances")):
            tam = in_r(rscript, "tam.R", table, method)
            means, errors = tam["mean"].to_numpy(), tam["sandwich" if weights else "se"].to_numpy()
            sds = " ".join(f"{sd:.2f}" for sd in tam.sd.unique())
            print(row([label, f"TAM, {name}", *with_errors(means, errors), sds]))
        print(row([label, "the same, shrunken", *with_errors(*shrunken(means, errors)), ""]))
        for name, settings in SETTINGS.items():
            ours = lib.fit(data, groups="country", weights=weights, **settings).groups()
            print(row([label, name, *with_errors(ours["mean"], ours.sd), ""]), flush=True)
            if name == ALIKE:
                yield from (ours["mean"] - means) / ours.sd


def as_glmer(fit):
    """Our results in the table that `glmer.R` writes."""
    sds = [fit.posterior[f"{name}_sd"].to_numpy() for name in ("between", "within")]
    moments = {"mean": np.mean(sds, axis=(1, 2)), "sd": np.std(sds, axis=(1, 2))}
    parts = [pd.DataFrame({"what": ["between", "within"]} | moments)]
    if "slope" in fit.posterior:
        parts.append(fit.slopes().rename(columns={"slope": "mean"}).assign(what="slope"))
    return pd.concat([*parts, fit.groups().assign(what="group")], ignore_index=True)


def schools(rscript):
    """Yields the gaps of our normal fits from glmer's Laplace approximation."""
    data, slopes = lib.datasets.load("pisa_reading"), ["hisei", "female"]
    schoolwise = ["schools' mean SD", "RMS gap", "largest gap", "r"]
    print(heading(["covariates", "method", "SD between", "SD within", *slopes, *schoolwise]))
    for covariates in ([], slopes):
        columns = {f"x_{name}": data.extras[name] for name in covariates}
        table = peer_table(data, group=data.extras.idschool, **columns)
        found = {f"glmer, nAGQ={n}": in_r(rscript, "glmer.R", table, n) for n in (0, 1)}
        for name, settings in SETTINGS.items():
            fit = lib.fit(data, groups="idschool", covariates=covariates or None, **settings)
            found[name] = as_glmer(fit)
        laplace = found["glmer, nAGQ=1"]
        school = laplace.what == "group"
        for name, result in found.items():
            overall = with_errors(result["mean"][~school], result.sd[~school])
            overall += [""] * (len(slopes) - len(covariates))
            gaps = (result["mean"] - laplace["mean"])[school].abs()
            r = result["mean"][school].corr(laplace["mean"][school])
            each = [f"{x:.3f}" for x in (result.sd[school].mean(), gaps.pow(2).mean() ** 0.5)]
            each += [f"{gaps.max():.3f}", f"{r:.4f}"]
            print(row(["both" if covariates else "none", name, *overall, *each]), flush=True)
        yield from (found[ALIKE]["mean"] - laplace["mean"]) / found[ALIKE].sd


def run(options):
    """Returns whether a fit of the same model is further from a peer than the limit."""
    gaps = [np.abs(list(study(options.rscript))).max() for study in (countries, schools)]
    print("\nLargest gaps, in posterior SDs: {:.2f} from TAM, {:.2f} from glmer.".format(*gaps))
    return not max(gaps) <= LARGEST_GAP
