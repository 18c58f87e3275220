"""What kind of word is this? Judged from word frequencies, DICOM's terms and the shape of medical words."""

import json
import re
from difflib import get_close_matches
from enum import IntEnum
from functools import cache, lru_cache
from importlib.resources import files
from string import ascii_lowercase

from phigate.model.folding import fold_each, in_ascii
from phigate.model.tracks import LANGUAGES
from phigate.model.word_lists import frequency_bands
from phigate.redactor.language import terms
from phigate.redactor.language.dicom_terms import load_dicom_terms

# Frequencies are on the Zipf scale: log10 of uses in a billion words.
_RAREST = 1.3
# A name is used about as often in one language as in another, and a word far more often in its own.
_NAME_GAP, _WORD_GAP = 1.35, 1.85

_LOCAL_NAME_ALLOWANCE = 0.7
_LIKE_A_LABEL = 0.74
_LINKS = ("of", "to", "and", "in", "with", "de", "du", "et", "en", "con")
_NAME_LOCALES = ("en", "fr", "es", "es-mx")

_CHEMICAL = re.compile(r"[a-z]{5}(in[ae]?|ol|on[ae]|id[ae]|at[eo]|ast)$")
_MEDICAL_ENDING = re.compile(
    r"""(it[ie]s|os[ie]s|[aoi]sis|iase|[aei]emi[ae]|uri[ae]|algi[ae]|peni[ae]|plasi[ae]|tro(ph|f)i?[aey]|megal[iy][ae]?
    |path?[iy][ae]?|(ec|o|os)tom[iy][ae]?|(graph|graf|scop|log|metr|plast|therap|terap)([iy][ae]?|i(c|co|ca|que|st|ste|sta))
    |gram(me|a)?|o[cs][yi]t(e|o|ic|aire)|[^e]o(ph|f)il[eo]?|blast[eo]?|(cin|en|ph|f|at|rc|li|br|an|gi)om[ae]|globin[ae]?
    |(ph|f|in|id|er|at)as[ae]|pn[oe]e?[ae]|cardi[ae]|genic[oa]?|genique|ectasi[ae]|oid(e|al|ea|eo)?
    |(cill?|m[yi]c|c[yi]cl|xac|stat|form|par|far|dip|z[ae]p|tid|ox[ei]t|rox|cod|morph|morf|pent|tript|lipt|sul|spir|ferr?it|ub)in[ae]?
    |pril|olol|sartan|azol[e]?|[sz]epam|olam|semid[ae]|(z|os)id[ae]|[sz]olon[ae]|[ai]son[ae]|mab|nib|vir|xaban|pro[fx]en[eo]?
    |amol|adol|inol|diol|erol|ogrel|setron|pram|caine?|amin[ae])s?$""",
    re.VERBOSE,
)
_MEDICAL_ROOT = re.compile(
    r"(h[yi]p(er|o)|intra|extra|retro|peri[^e]|supra|infra|sub|endo|poly|micro|macro|hemi|anti|pseudo|ha?em[ao]t?|cardi|hepat|medi(?=c)"
    r"|ne(ph|f)r|neur|gastr|pneum|neum|pulmo|bronc|oste|arth?r|lymph|linf|th?romb|angio|chol|leu[ck]o|er[yi]th?r|radio"
    r"|ech?o[gc]|immuno|inmuno|histo|c[yi]to|fibr|adeno|cerebr|th?orac|vascul|ventric|th?[yi]roi|m[yi]el|spond|espond)[a-z]{4}"
)
_DERIVED = re.compile(
    r"[a-z]{4}([tsc]ion|ment[eo]?|miento|it[ey]|idad|ness|ica?l|ique|ous|euse|eux|ive|iv[oa]|[ai]ble|ized|ised|ated)(e?s)?$"
)
_INFLECTED = re.compile(
    r"[a-z]{6}([ae]nte?|[ai]d[oa]|[ae]ndo|ing|ed|ly|ee|[aei]r|al|[ae]nce|[ae]ncia|ic[oa]?|aire|ario)(e?s)?$"
)
_INFLECTIONS = {"en": ("s", "ed", "d", "ing", "ly"), "fr": ("s", "ment", "ement"), "es": ("s", "es", "mente")}
_SPELLINGS = [
    ("ph", "f"),
    ("th", "t"),
    ("y", "i"),
    ("ch", "c"),
    ("k", "c"),
    ("qu", "c"),
    ("ae", "e"),
    ("oe", "e"),
    ("tion", "cion"),
    ("nm", "m"),
]
_PLAIN_ENDING = re.compile(r"[nr][ao]s?$")
_COGNATE_ENDING = re.compile(r"(?:aire|ari[oa]?|ar|ale?|e?ous|e[aeo]|euse|eux|os[oa]|i[aeo]|um|us|is|[aeio])?s?$")


class Kind(IntEnum):
    """From the safest to keep to the least."""

    CLINICAL = 0
    ORDINARY = 1
    NAME_OR_WORD = 2
    NAME = 3
    UNKNOWN = 4


class Lexicon:
    def __init__(self) -> None:
        self._zipf = {language: _frequencies(language) for language in LANGUAGES}
        self._dicom = load_dicom_terms()
        leading = {word for word in self._dicom.leading if self._gap(word) >= _NAME_GAP}
        too_rare_for_names = {word for word in self._dicom.doubtful if self.frequency(word) < 3.3}
        closed = terms.FUNCTION_WORDS | terms.ABBREVIATIONS | terms.UNITS | terms.GREETINGS
        self.names = _common_names() - closed
        # Head and Long are names, but far more often they are anatomy.
        self._also_names = self.names - self._dicom.frequent - terms.LABELS - terms.EPONYM_HEADS
        self._clinical = (self._dicom.common | leading | too_rare_for_names) - self._also_names
        self._stems = {stem for word in self._clinical if len(stem := _cognate_stem(word)) >= 5}
        # Small type leaves the dot of an i joined to its stem.
        self._dotless = {word.replace("l", "i") for word in self._clinical}
        self._beginnings = {word[:length] for word in self._clinical for length in range(3, min(len(word) - 1, 7))}
        self.kind = lru_cache(maxsize=2**14)(self._kind)

    def frequency(self, word: str) -> float:
        """In the language that uses it most."""
        return max(table.get(word, 0) for table in self._zipf.values())

    def _kind(self, word: str) -> Kind:
        """The word is folded, and all letters."""
        kind = self._kind_as_word(word)
        return max(kind, Kind.NAME_OR_WORD) if word in self._also_names else kind

    def _kind_as_word(self, word: str) -> Kind:
        if word in terms.FUNCTION_WORDS or word in terms.GREETINGS:
            return Kind.ORDINARY
        if self._is_clinical(word):
            return Kind.CLINICAL
        if self._is_cognate(word):
            # Marino and Salinas are cognates too, so a short one with so plain an ending vouches for no neighbour.
            return Kind.ORDINARY if len(word) < 9 and _PLAIN_ENDING.search(word) else Kind.CLINICAL
        if not self.frequency(word):
            if len(word) > 4 and word.replace("l", "i") in self._dotless:
                return Kind.CLINICAL
            return Kind.ORDINARY if _DERIVED.search(word) else Kind.UNKNOWN
        # A French or Spanish name may be as local as a word, so there the gap has to be wider.
        gap = self._gap(word) - (0 if self.is_english(word) else _LOCAL_NAME_ALLOWANCE)
        # Dominique ends as an adjective does, but is as common abroad as a name is.
        is_derived = _DERIVED.search(word) and (gap >= 1 or self.frequency(word) < 3.3 or self._inflects(word))
        if gap >= _WORD_GAP or is_derived or (self._gap(word) >= 1 and self._inflects(word)):
            return Kind.ORDINARY
        is_verb = all(self._zipf["en"].get(word.removesuffix("e") + ending, 0) >= 2.3 for ending in ("ed", "ing"))
        is_chemical = self.frequency(word) < 3.1 and _CHEMICAL.search(word)
        may_be_word = self._gap(word) >= _NAME_GAP or is_verb or is_chemical or self._inflects(word)
        return Kind.NAME_OR_WORD if may_be_word else Kind.NAME

    def nearest_label(self, word: str) -> str | None:
        """The label's word that this one misreads or is a part of, or ends in because the space before it was lost."""
        if (mended := word.replace("rn", "m")) in terms.LABELS:
            return mended
        tails = [word[start:] for start in range(3, len(word) - 1)]
        if label := next((tail for tail in tails if tail in terms.LABELS and (len(tail) > 3 or tail == "id")), None):
            return label
        labels = sorted(terms.LABELS)
        shortened = [label for label in labels if label.startswith(word) or label.endswith(word)]
        return next(iter(shortened or get_close_matches(word, labels, 1, _LIKE_A_LABEL)), None)

    def is_core_term(self, word: str) -> bool:
        """So much a part of clinical language, or so long, that a capital doesn't make it a name."""
        listed = word in self._dicom.frequent or word in terms.ABBREVIATIONS or word in terms.UNITS
        return listed or (len(word) >= 9 and word not in self.names)

    def is_terms_run_together(self, word: str) -> bool:
        """As CTHEAD is, where the space was too narrow to be read."""
        ways: dict[int, list[str]] = {0: []}
        for end in range(2, len(word) + 1):
            starts = (start for start in sorted(ways) if end - start > 1 and self._is_short_term(word[start:end]))
            if (start := next(starts, None)) is not None:
                ways[end] = [*ways[start], word[start:end]]
        parts = ways.get(len(word)) or ways.get(len(word) - 1, []) * word.endswith("t")  # the T of T1 and T2
        return any(len(part) > 3 for part in parts) and not self.names.issuperset(parts) and len(parts) <= 4

    def is_phrase_run_together(self, word: str) -> bool:
        """Two words and the short one that joins them, as in reactiontocontrast."""
        joints = (found for link in _LINKS for found in re.finditer(link, word) if 4 <= found.start() <= len(word) - 6)
        return any(self._is_word(word[: found.start()]) and self._is_word(word[found.end() :]) for found in joints)

    def is_listed(self, word: str) -> bool:
        return word in self._clinical or self.frequency(word) > 0

    def _is_short_term(self, word: str) -> bool:
        return word in terms.ABBREVIATIONS or (
            len(word) > 3 and self.frequency(word) > 2 and self.kind(word) is Kind.CLINICAL
        )

    def is_english(self, word: str) -> bool:
        return self._zipf["en"].get(word, 0) == self.frequency(word)

    def is_rare(self, word: str) -> bool:
        """Listed, but so near the lists' end that its frequencies say little, and few people can bear it as a name."""
        return 0 < self.frequency(word) < 2.9

    def is_near_word(self, word: str) -> bool:
        """Two words run together, or one slip away from a word: a compound, a typing error or a misreading."""
        if _INFLECTED.search(word) or self.is_compound(word) or self.without_joined_word(word) != word:
            return True
        cuts = [(word[:index], word[index:]) for index in range(len(word) + 1)]
        slips = (
            head + letter + tail[skip:] for head, tail in cuts for letter in ("", *ascii_lowercase) for skip in (0, 1)
        )
        return any(self._is_word(slip) for slip in (*slips, word.replace("rn", "m"), word.replace("m", "rn")))

    def without_joined_word(self, word: str) -> str:
        """Less a short word whose space was lost, as in interrumpeel."""
        rests = {cut(short) for short in terms.FUNCTION_WORDS for cut in (word.removeprefix, word.removesuffix)}
        words = (rest for rest in sorted(rests) if len(rest) > 3 and self.frequency(rest) > 2.5)
        return next((rest for rest in words if rest not in self.names), word)

    def is_compound(self, word: str, *, shortest: int = 1) -> bool:
        cuts = range(shortest, len(word) - shortest + 1)
        return any(self._is_word(word[:index]) and self._is_word(word[index:]) for index in cuts)

    def _is_word(self, word: str) -> bool:
        common = self.frequency(word) >= (4.5 if len(word) < 4 else _RAREST)
        return (common or word in self._clinical) and self.kind(word) <= Kind.ORDINARY

    def is_abbreviation(self, word: str) -> bool:
        """Short, and either listed, hard to say, or the start of a clinical word and too rare for a name."""
        if word in terms.ABBREVIATIONS or word in terms.UNITS:
            return True
        if word in self.names or len(word) > 7:
            return False
        vowels = sum(letter in "aeiouy" for letter in word)
        frequency = self.frequency(word)
        listed = word in self._dicom.acronyms and frequency < 4
        return (
            listed
            or not vowels
            or (4 * vowels <= len(word) and frequency < 2)
            or (word in self._beginnings and frequency < 3.4)
        )

    def _is_clinical(self, word: str) -> bool:
        listed = (self._clinical, terms.ABBREVIATIONS, terms.UNITS, terms.EPONYM_HEADS, terms.LABELS, terms.SIDES)
        if any(word in words for words in listed) or word.removesuffix("s") in self._clinical:
            return True
        return len(word) >= 7 and bool(_MEDICAL_ENDING.search(word) or _MEDICAL_ROOT.match(word))

    def _is_cognate(self, word: str) -> bool:
        # Short names such as Patel and Karina are cognates by chance.
        is_cognate = _cognate_stem(word) in self._stems or (len(word) > 6 and word[:-1] in self._clinical)
        return is_cognate and (len(word) >= 9 or self._gap(word) >= _NAME_GAP or self.frequency(word) < 2.5)

    def _gap(self, word: str) -> float:
        frequencies = [table.get(word, _RAREST - 0.3) for table in self._zipf.values()]
        return max(frequencies) - min(frequencies)

    def _inflects(self, word: str) -> bool:
        """Has it a plural or the like that is nearly as common, and belongs to one language?"""
        for language, table in self._zipf.items():
            forms = [word + ending for ending in _INFLECTIONS[language]] + [word.removesuffix("s")]
            least = max(table.get(word, 9) - 1.1, self.frequency(word) - 1.4, 2.3)
            if any(
                form != word and table.get(form, 0) >= least and self._gap(form) >= _NAME_GAP + 0.2 for form in forms
            ):
                return True
        return False


@cache
def load_lexicon() -> Lexicon:
    return Lexicon()


def _common_names() -> frozenset[str]:
    """Given names and surnames, as Mimesis lists them. They matter only where a name is an everyday word too."""
    names: list[str] = []
    for locale in _NAME_LOCALES:
        person = json.loads(files("mimesis").joinpath("datasets", locale, "person.json").read_text("utf-8"))
        names += [*person["names"]["female"], *person["names"]["male"], *person["surnames"]]
    return frozenset(fold_each(name) for name in names if len(name) > 2)


def _frequencies(language: str) -> dict[str, float]:
    """Folded words and their Zipf frequency. wordfreq lists them in bands a hundredth apart, from 9 down."""
    bands = frequency_bands(language, "large")[: round((9 - _RAREST) * 100)]
    table: dict[str, float] = {}
    for rank, band in reversed(list(enumerate(bands))):
        plain = in_ascii(" ".join(band).replace("œ", "oe"))
        table.update(dict.fromkeys(plain.split(), 9 - rank / 100))
    return table


def _cognate_stem(word: str) -> str:
    """The same for thoracic, thoracique and torácico, so that DICOM's English terms vouch for the other two."""
    for spelling, sound in _SPELLINGS:
        word = word.replace(spelling, sound)
    word = re.sub(r"^e(?=s[cpt])|(.)(?=\1)", "", word)
    return _COGNATE_ENDING.sub("", word, count=1)
