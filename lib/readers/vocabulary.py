"""The headings and row labels that have a usual meaning."""

import re

_WHO = "person|student|pupil|candidate|examinee|respondent|subject|participant|learner|user|case"
ID_NAMES = (rf"(({_WHO}) ?)?(id|identifier)", rf"({_WHO})( ?(no|nr|number|code))?", "[psu]id|upn")
ITEM_NAMES = (r"(item|question)( ?(id|name))?",)
RESPONSE_NAMES = ("resp|response", "score|correct|answer|value")
SUMMARY = re.compile(
    r"((grand|class|item|sub) ?)?(totals?|sum|summe|gesamt|mean|average|avg|median|sd|count)"
    r"|(answer )?key|max(imum)?( (score|points|marks?))?|out of|(percent )?correct|facility"
)
_KINDS = ("unit", "teacher", "lecturer", "school", "hospital", "provider", "site", "centre")
UNIT_NAMES = (*(f"{kind}( (id|name|code|no|number))?" for kind in _KINDS), "name", "region")
ESTIMATE_NAMES = (
    "est(imate)?s?",
    "effect( size)?|value added|yi",
    "mean|average|score|value|rate|y",
    "accuracy",
)
SE_NAMES = (r"s ?e[im]?|std? ?err(or)?|standard ?errors?",)
EVENT_NAMES = (
    r"((n|no|num|number|total|observed|actual)( of)? )?(events|deaths|died|readmissions|infections"
    r"|complications|failures|successes|passes|passed|correct|solved|numerator)( observed)?"
    r"|obs(erved)?( (cases|count|number))?"
)
HARMS = re.compile(
    r"\b(deaths?|died|dead|mortality|stillbirths?|readmissions?|readmitted|infections?"
    r"|complications?|failures?|failed|falls|errors|complaints|dropouts?)\b"
)
NEGATED = re.compile(r"\b(no(?! of\b)|not|non|without|free|avoided|averted|prevented)\b")
CASE_NAMES = (
    r"((n|no|num|number|total)( of)? )?(cases|operations|procedures|surgeries|patients|admissions"
    r"|discharges|births|trials|attempts|entries|candidates|questions|tasks|population|denominator)"
    r"|n|total"
)
EXPECTED_NAMES = r"((n|no|number) )?expected( \w+)?|\w+ expected|exp"
NOT_COUNTS = re.compile(r"%|(?<![a-z])(rates?|ratio|per ?cent(age)?|pct)(?![a-z])", re.I)
_PEOPLE = "pupils|students|candidates|entries"
TOTAL = re.compile(
    rf"(grand |row )?(totals?|sum|summe|gesamt|insgesamt|totaal|totale|all)"
    rf"( (grades|n|count|number|{_PEOPLE}))?"
)
SIZE = re.compile(rf"((n|no|number)( of)? )?({_PEOPLE})|n")
EVERYBODY = re.compile(
    r"(grand |sub ?)?totals?|(ins)?gesamt|summe|overall|national( total)?"
    r"|all( (units|hospitals|providers|trusts|sites|centres|schools|authorities|areas|ages|years))?"
)
