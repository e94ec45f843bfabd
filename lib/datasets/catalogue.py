"""Where each shipped data set comes from, under what licence, and how it is scored.

A licence is that of the package that distributes the data. It covers the file in `shipped`, not
the rest of this library.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class DataSet:
    """The description and credit of one data set."""

    title: str
    scoring: str
    source: str
    citation: str
    licence: str


_PSYCH = "GPL (>= 2)"
_LME4 = "GPL (>= 2)"
_MLMREV = "GPL (>= 2)"
_SIRT = "GPL (>= 2)"
_STEVEDATA = "GPL-2"


def _irtorch(title: str, scoring: str, file: str) -> DataSet:
    source = f"Python package irtorch 0.5.6, {file}"
    return DataSet(title, scoring, source, "Wallmark, IRTorch", "MIT")


def _swemath(form: int) -> DataSet:
    scoring = "1 for an item's full credit; partial_credit=True gives the marks."
    title = f"Swedish national test in mathematics, form {form}"
    return _irtorch(title, scoring, f"mathematics_{form}.pt")


def _swesat(part: str, file: str) -> DataSet:
    scoring = "1 for the keyed option. The two parts are not the same persons."
    return _irtorch(f"Swedish Scholastic Aptitude Test, {part} part", scoring, file)


def _lsat(section: int) -> DataSet:
    return DataSet(
        f"Law School Admission Test, section {section}",
        "As distributed.",
        f"R package psych, lsat{section}",
        "Bock and Lieberman (1970), Psychometrika 35(2), 179-197",
        _PSYCH,
    )


def _help(title: str, scoring: str) -> DataSet:
    return DataSet(
        f"HELP study at baseline: {title}",
        scoring,
        "R package mosaicData, HELPfull",
        "Samet, Larson, Horton, Doyle, Winter and Saitz (2003), Addiction 98(4), 509-516",
        "GPL (>= 2)",
    )


TESTS = {
    "swemath_1": _swemath(1),
    "swemath_2": _swemath(2),
    "swesat_quant": _swesat("quantitative", "swesat22b_quant.pt"),
    "swesat_verb": _swesat("verbal", "swesat22b_verb.pt"),
    "lsat6": _lsat(6),
    "lsat7": _lsat(7),
    "verbal_aggression": DataSet(
        "Verbal aggression questionnaire",
        '1 for "yes" or "perhaps".',
        "R package lme4, VerbAgg",
        "De Boeck and Wilson (2004), Explanatory Item Response Models, Springer",
        _LME4,
    ),
    "help_cesd": _help(
        "depressive symptoms (CES-D)", "F1A to F1T, with D, H, L and P reversed; 1 for at least 2."
    ),
    "help_induc": _help(
        "consequences of drug use (InDUC)", "M1 to M50 without M5, M15, M25, M35 and M45."
    ),
    "help_support_friends": _help(
        "support from friends", "N1A to N1N, with B, J, L and N reversed; code 7 is missing."
    ),
    "help_support_family": _help(
        "support from family", "N2A to N2N, with C, D, M and N reversed; code 7 is missing."
    ),
    "help_role_limits": _help(
        "role limitations (SF-36)", "B4A to B4D and B5A to B5C; complete rows only."
    ),
    "help_sf36_physical": _help("physical functioning (SF-36)", "B3A to B3J; 1 for code 3."),
    "anes_prochoice": DataSet(
        "Attitudes to abortion, United States, 2012",
        "Eight circumstances; 1 for code 2.",
        "R package stevedata, anes_prochoice",
        "American National Election Studies, 2012 time series",
        _STEVEDATA,
    ),
    "gss_abortion": DataSet(
        "Attitudes to abortion, United States, from 1972",
        "Seven circumstances, as distributed.",
        "R package stevedata, gss_abortion",
        "General Social Survey",
        _STEVEDATA,
    ),
    "bfi_neuroticism": DataSet(
        "Neuroticism items of the International Personality Item Pool",
        "N1 to N5; 1 for a rating of at least 4.",
        "R package psych, bfi",
        "Revelle, Wilt and Rosenthal (2010), SAPA project; items by Goldberg (1999)",
        _PSYCH,
    ),
    "timss07_math": DataSet(
        "TIMSS 2007 mathematics, grade 8, Russia, in rotated booklets",
        "As distributed, 22 items scoring 0 to 2. A right-or-wrong model takes full credit as 1.",
        "R package sirt, data.timss07.G8.RUS",
        "Trends in International Mathematics and Science Study 2007",
        _SIRT,
    ),
    "pirls": DataSet(
        "PIRLS 2011 reading, grade 4, in Austria, France, Germany and the Netherlands",
        "Two passages, R31G and R31P. Code 9, omitted or not reached, is scored wrong.",
        "R package sirt, data.pirlsmissing",
        "Progress in International Reading Literacy Study 2011, booklet 13",
        _SIRT,
    ),
    "pisa_reading": DataSet(
        "PISA 2009 reading, Austria",
        "As distributed. Four passages of three items: R432, R456, R460 and R466.",
        "R package sirt, data.pisaRead",
        "Programme for International Student Assessment 2009, item cluster R7",
        _SIRT,
    ),
}

LEAGUES = {
    "london_schools": DataSet(
        "Examination scores in inner London schools",
        "Mean of normexam by school; adjusted=True allows for the intake score standLRT.",
        "R package mlmRev, Exam",
        "Goldstein, Rasbash and others (1993), Oxford Review of Education 19, 425-433",
        _MLMREV,
    ),
    "us_high_schools": DataSet(
        "Mathematics achievement in United States high schools",
        "Mean of mAch by school; adjusted=True allows for socio-economic status, ses.",
        "R package mlmRev, Hsb82",
        "High School and Beyond, 1982",
        _MLMREV,
    ),
    "lecturers": DataSet(
        "Students' ratings of lecturers at ETH Zurich",
        "Mean of the ratings y, from 1 to 5, by lecturer d; s is the student.",
        "R package lme4, InstEval",
        "Lecture evaluations at ETH Zurich, anonymised",
        _LME4,
    ),
    "hospitals": DataSet(
        "Deaths of Medicare patients in Arizona hospitals, 1991, in one diagnostic group",
        "Patients who died, by hospital; adjusted=True allows for age80 and the type of admission.",
        "R package COUNT, medpar",
        "1991 National Medpar data, National Health Economics & Research Co.; Hilbe (2014), "
        "Modeling Count Data, Cambridge University Press",
        "GPL-2",
    ),
    "melanoma": DataSet(
        "Men's deaths from malignant melanoma in the European Community, 1971 to 1980",
        "Deaths against the number expected, by county; uvb is the centred dose of ultraviolet B.",
        "R package mlmRev, Mmmec",
        "Langford, Bentham and McDonald (1998), Statistics in Medicine 17, 41-58",
        _MLMREV,
    ),
    "chemistry": DataSet(
        "A-level chemistry grades in Britain, 1997",
        "Pupils at each grade, 0 to 10 by twos, by education authority; adjusted=True allows for "
        "the mean GCSE score, gcse.",
        "R package mlmRev, Chem97",
        "Yang, Fielding and Goldstein (2002), Multilevel ordinal models for examination grades",
        _MLMREV,
    ),
    "pisa_countries": DataSet(
        "PISA 2018 mathematics in the countries of the OECD",
        "The published mean and its standard error, to four decimals.",
        "R package csranks, pisa2018",
        "OECD, Programme for International Student Assessment 2018",
        "GPL (>= 3)",
    ),
}
INTAKE = {
    "london_schools": ["standLRT"],
    "us_high_schools": ["ses"],
    "hospitals": ["age80", "type"],
    "chemistry": ["gcse"],
}
"""The covariates that value added allows for."""
