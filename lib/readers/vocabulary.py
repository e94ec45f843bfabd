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
)
SE_NAMES = (r"s ?e[im]?|std? ?err(or)?|standard ?errors?",)
TOTAL = re.compile(
    r"(grand |row )?(totals?|sum|summe|gesamt|insgesamt|totaal|totale)( .*)?|.* total"
    r"|all( (grades|pupils|students|candidates|entries))?|n|entries|candidates"
)
