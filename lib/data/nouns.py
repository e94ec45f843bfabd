"""What a league's units are called: the user's own word, or the one in their column's heading."""

import re
from typing import NamedTuple

from lib.errors import InputError, check_type
from lib.headings import plain

_LONGEST = 40
_KNOWN = """academy agency agent airline airport algorithm area athlete authority bank board borough
branch brand campus canton center centre child city class clinic clinician club college company
constituency council country county course dentist department district doctor economy employee
facility factory faculty farm firm force fund home hospice hospital hotel institution instructor
judge lab laboratory lecturer library method model municipality nation nurse nursery office officer
operator organisation organization person pharmacy physician plant player practice prison product
program programme provider province pupil region restaurant school seller shop site state station
store student supplier surgeon surgery system teacher team town trust unit university vendor
ward"""
_OF_TWO_WORDS = ("local authority", "care home", "nursing home", "health board", "police force")
_IRREGULAR = {
    "child": "children",
    "person": "people",
    "man": "men",
    "woman": "women",
    "midwife": "midwives",
    "criterion": "criteria",
    **{word: word for word in ("aircraft", "series", "species", "staff")},
}
_NAMING = "id|identifier|name|code|no|nr|num|number|label|key|ref"


def plural(noun: str) -> str:
    """The English plural of a noun, or of a phrase that ends with one or has one before "of".

    >>> [plural(x) for x in ("country", "survey", "branch", "person", "school of art", "ICU")]
    ['countries', 'surveys', 'branches', 'people', 'schools of art', 'ICUs']
    """
    head, of, rest = noun.partition(" of ")
    before, space, word = head.rpartition(" ")
    if word.lower() in _IRREGULAR:
        word = word[0] + _IRREGULAR[word.lower()][1:]
    elif re.search("[^aeiou]y$", word):
        word = f"{word[:-1]}ies"
    elif word.endswith("sis"):
        word = f"{word[:-2]}es"
    else:
        word += "es" if word.endswith(("s", "x", "z", "ch", "sh")) else "s"
    return before + space + word + of + rest


def capital(text: str) -> str:
    """With a capital first letter, and the others as they are: "NHS trust" keeps its own."""
    return text[:1].upper() + text[1:]


class Noun(NamedTuple):
    """A word for one unit, and for several."""

    one: str
    many: str

    @classmethod
    def given(cls, text: str) -> "Noun":
        """The value of `--noun`: a singular, or a singular and its plural with a comma between.

        >>> Noun.given("hospital"), Noun.given("Land, Länder").many
        (Noun(one='hospital', many='hospitals'), 'Länder')
        """
        check_type("noun", text, str, 'a word such as "hospital"')
        forms = [" ".join(form.split()) for form in text.split(",")]
        if len(forms) > 2 or not all(0 < len(x) <= _LONGEST and x.isprintable() for x in forms):
            raise InputError(
                f"--noun must be a word or two, of at most {_LONGEST} letters, as in --noun "
                'hospital. Give an unusual plural after a comma, as in --noun "chairman,chairmen".'
            )
        if len(forms) == 2:
            return cls(*forms)
        return _BY_FORM.get(forms[0]) or cls(forms[0], plural(forms[0]))

    @classmethod
    def in_heading(cls, heading: object) -> "Noun | None":
        """The noun of a column that names units, if its heading ends with a known one.

        >>> [Noun.in_heading(x).one for x in ("Hospital name", "school_id", "NHSTrustCode")]
        ['hospital', 'school', 'trust']
        >>> Noun.in_heading("id"), Noun.in_heading("school year")
        (None, None)
        """
        if not isinstance(heading, str):
            return None
        words = plain(re.sub("(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", heading))
        found = _HEADING.search(words)
        return _BY_FORM[found[1]] if found else None

    @classmethod
    def of_columns(cls, *given: object) -> "Noun | None":
        """The first noun among arguments that are headings, or columns that have one."""
        found = (
            cls.in_heading(x if isinstance(x, str) else getattr(x, "name", None)) for x in given
        )
        return next(filter(None, found), None)

    def in_notes(self, text: str) -> str:
        """A reader's note, written before the noun was known. Quoted text is the user's.

        >>> Noun.given("school").in_notes('Units come from "unit"; a unit has rows.')
        'Schools come from "unit"; one school has rows.'
        """

        def word(found: re.Match[str]) -> str:
            if found[2] is None or self.one == "unit":
                return found[0]
            said = "one " * bool(found[1]) + (self.many if found[2].endswith("s") else self.one)
            return capital(said) if found[0][0].isupper() else said

        return re.sub(r'"[^"]*"|(?<![\w-])([Aa] )?([Uu]nits?)\b(?!=| of )', word, text)


_BY_FORM = {
    form: Noun(one, plural(one))
    for one in (*_KNOWN.split(), *_OF_TWO_WORDS)
    for form in (one, plural(one))
}
_HEADING = re.compile(rf"(?:^|^id| )({'|'.join(_BY_FORM)})(?: ?(?:{_NAMING}))?(?: \d+)?$")
