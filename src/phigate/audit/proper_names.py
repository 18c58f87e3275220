"""The names of people and institutions in a line of text, where no header vouches for them.

A redactor masks whatever may be a name. An audit accuses, so it needs two signs of one, and leaves the rest to review.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from difflib import get_close_matches
from functools import cache, cached_property
from itertools import pairwise, takewhile

from phigate.audit.known_text import as_latin
from phigate.audit.nobodys_words import NOBODYS_WORDS
from phigate.corpus.file_key.names import is_name_somewhere, is_working_word, names_of
from phigate.corpus.file_key.values import identifies
from phigate.model.folding import fold
from phigate.redactor.language import terms
from phigate.redactor.language.lexicon import Kind, load_lexicon
from phigate.text_finder.results import TextLine, Word

_PART = re.compile(r"(?<![^\W_])[^\W\d_]+(?![^\W_])")
# Where the reader lost a space: before a capital, and after the "de" of "Cliniquedes".
_JOINT = re.compile(r"(?<=[a-zà-ÿ]{3})(?=[A-ZÀ-Þ][a-zà-ÿ]{2}|Dr$)|(?<=[A-ZÀ-Þ]{3})(?=[A-ZÀ-Þ][a-zà-ÿ]{2})")
# The last three are how a ^ is misread.
_BETWEEN_NAMES = re.compile(r" |[,^] ?|['’*]")
# In capitals and with no full stop, the others are a modality or a setting.
_PLAIN_TITLES = {"mrs", "mme", "mlle", "dra", "prof", "docteur", "madame", "monsieur"}
_TITLES = _PLAIN_TITLES | {"dr", "mr", "ms", "miss", "sr", "sra", "srta"}
_PERSON_LABELS = terms.PERSON_LABELS | {"patient", "paciente", "pt", "physician", "sonographer", "operator", "op"}
_SMALL_GREEK = str.maketrans("uúvn", "υυνη")
# Artery, vein, nerve and muscle in Latin, and the sides.
_ANATOMY_INITIALS = set("AVNMLR")
_HOSPITALS_FIRST = (
    *("hospital", "hopital", "clinique", "polyclinique", "clinica", "policlinica", "policlinico", "institut"),
    *("instituto", "sanatorio", "klinik", "klinikum", "krankenhaus", "ospedale", "ziekenhuis", "hospitalier"),
)
_HOSPITALS_LAST = ("hospital", "hospitals", "hosp", "infirmary", "memorial", "hospice", "institute")
_CENTRES = {
    ("medical", "center"),
    ("medical", "centre"),
    ("medical", "ctr"),
    ("health", "centre"),
    ("health", "center"),
}
# These follow a department's name or a preset's as often.
_DOUBTFUL_LAST = {"clinic", "general", "health", "regional", "university"}
_HOLY = {"st", "saint", "holy", "cross", "s"}
# A French hospital's, before its town. On an echocardiogram, CH is a chamber.
_HOSPITAL_INITIALS = {"CH", "CHR", "CHU", "CHRU"}
_RUN_ON = re.compile(rf"({'|'.join(_HOSPITALS_FIRST)})(?:des?|du|del)")
_SHORTEST_NAME, _LONGEST_NAME_LINE = 4, 4
_SHORTEST_FOREIGN_NAME, _SHORTEST_RUN_TOGETHER = 6, 10
_SURELY_READ = 0.9
_ALIKE, _LIKE_A_LABEL, _A_LETTER_SHORT = 0.85, 0.8, 0.93


class _Part:
    """A run of letters, with what parts it from the one before."""

    def __init__(self, word: Word, text: str, gap: str) -> None:
        self.word, self.text, self.gap, self.key = word, text, gap, fold(text)

    @cached_property
    def kind(self) -> Kind:
        return load_lexicon().kind(self.key)

    @cached_property
    def is_proper(self) -> bool:
        """It has a capital, and is no word of imaging, no label and no placeholder."""
        if not self.text[0].isupper() or self.key in NOBODYS_WORDS or is_working_word(self.text):
            return False
        if self.kind >= Kind.NAME and _is_a_label(self):
            return False
        closed = (terms.LABELS, terms.FUNCTION_WORDS, terms.TITLES, terms.INSTITUTIONS, terms.ABBREVIATIONS)
        is_term = self.kind is Kind.CLINICAL and not (is_name_somewhere(self.text) and len(self.key) > 5)
        return not (is_term or any(self.key in words for words in closed)) and identifies("name", self.text)

    @cached_property
    def is_listed(self) -> bool:
        return self.is_proper and (self.key in load_lexicon().names or is_name_somewhere(self.text))

    @property
    def is_given_name(self) -> bool:
        return self.is_proper and self.kind >= Kind.NAME_OR_WORD and self.key in names_of()[0]

    @property
    def is_no_word(self) -> bool:
        is_long = self.is_proper and len(self.key) >= _SHORTEST_NAME
        return is_long and self.kind >= Kind.NAME and not load_lexicon().is_abbreviation(self.key)


def people_in(line: TextLine, seen: Collection[str] = ()) -> Iterator[Sequence[Word]]:
    """`seen` has the folded words of names that the original showed."""
    parts = _parts(line)
    yield from ((part.word,) for part in parts if _is_among(part, seen) or _is_greek_or_cyrillic_name(part))
    if len(parts) == len(line.words) == 3 and _has_three_names(parts):
        yield line.words
    for at, (first, second) in enumerate(pairwise(parts)):
        if at + 2 < len(parts) and parts[at + 2].key in terms.EPONYM_HEADS and parts[at + 2].gap == " ":
            continue
        if _is_titled(first, second) or _is_labelled(parts[: at + 1], second):
            yield (second.word,)
        elif _follows_an_initial(first, second) or _is_full_name(first, second, len(parts)):
            yield tuple(dict.fromkeys((first.word, second.word)))


def name_words(text: str, *, sure: bool) -> set[str]:
    """The folded words to know a name by. Of text that may not be one: those listed, and two with capitals."""
    parts = _parts(TextLine((Word(text, (0, 0, 1, 1)),)))
    pairs = (pair for pair in pairwise(parts) if _BETWEEN_NAMES.fullmatch(pair[1].gap))
    paired = {part for pair in pairs if all(part.is_proper for part in pair) for part in pair}
    named = (part for part in parts if part.is_proper and (sure or part.is_listed or part in paired))
    return {part.key for part in named if len(part.key) >= _SHORTEST_NAME}


def is_a_name(line: TextLine) -> bool:
    """For the value of a name's label. Once the name is masked, the label stands before whatever came next."""
    parts = _parts(line)
    sure = sum(part.is_listed or (part.is_no_word and part.kind is Kind.NAME) for part in parts)
    return bool(sure) or sum(part.is_no_word for part in parts) > 1


def may_be_a_name(line: TextLine) -> bool:
    """Names are everyday words too, but seldom all words of imaging."""
    parts = [part for part in _parts(line) if len(part.key) > 2]
    is_free = any(part.is_proper or part.kind >= Kind.NAME_OR_WORD for part in parts)
    are_listed = all(part.key in load_lexicon().names or is_name_somewhere(part.text) for part in parts)
    has_capitals = all(part.text[0].isupper() or part.kind >= Kind.NAME for part in parts)
    return bool(parts) and has_capitals and (is_free or are_listed) and identifies("name", line.text)


def institutions_in(line: TextLine) -> Iterator[Sequence[Word]]:
    """Only the words that tell it from other hospitals."""
    parts = _parts(line)
    for at, part in enumerate(parts):
        earlier, key = parts[at - 1].key if at else "", _as_listed(part)
        is_centre = (earlier, key) in _CENTRES
        before = _adjoining(parts[: at + 1 - is_centre], backward=True)
        after = _adjoining(parts[at:], backward=False)
        own: list[_Part] = []
        if not (part.text[0].isupper() or key == "hospitalier"):
            continue
        if is_centre or key in _HOSPITALS_LAST:
            own += (one for one in before if one.is_proper)
        elif key in _DOUBTFUL_LAST and not after:
            is_named = len(before) > 1 and all(one.is_proper or one.key in _HOLY for one in before)
            own += (one for one in before if is_named or one.is_listed or one.is_no_word)
        if key in _HOSPITALS_FIRST or (earlier, key) == ("centro", "medico"):
            # Hospital Course is a heading, and Hospital del Norte is not.
            is_plain = key != "hospital" or any(one.key in terms.CONNECTORS | {"general"} for one in after[:1])
            is_plain |= len(parts) == 2 and parts[1].kind >= Kind.NAME_OR_WORD
            own += (one for one in after if one.is_no_word or one.is_listed or (is_plain and one.is_proper))
        elif part.text in _HOSPITAL_INITIALS and not re.search(r"\d\W?CH", line.text):
            is_of = any(one.text in {"de", "du", "des"} for one in after[:1])
            own += (one for one in after[:2] if one.is_listed or (one.is_no_word and one.kind is Kind.NAME))
            own += (one for one in after if is_of and one.is_proper)
        if own:
            yield tuple(dict.fromkeys(one.word for one in own))


def _parts(line: TextLine) -> list[_Part]:
    parts, gap = [], ""
    for word in line.words:
        end = 0
        for run in _PART.finditer(word.text):
            gap += word.text[end : run.start()]
            for piece in _pieces(run[0]):
                parts.append(_Part(word, piece, gap))
                gap = " "
            gap, end = "", run.end()
        gap += word.text[end:] + " "
    return parts


def _pieces(run: str) -> list[str]:
    """Makers run words together on purpose, as in SmartScan."""
    pieces = _JOINT.split(run)
    if len(pieces) == 1:
        return _two_names(run)
    first, last = fold(pieces[0]), fold(pieces[-1])
    is_hospital = first in _HOSPITALS_FIRST or last in _HOSPITALS_FIRST + _HOSPITALS_LAST or _RUN_ON.fullmatch(first)
    return pieces if is_hospital or pieces[-1] == "Dr" or all(map(is_name_somewhere, pieces)) else [run]


def _two_names(run: str) -> list[str]:
    """The reader drops the ^ between them."""
    if len(run) >= _SHORTEST_RUN_TOGETHER and run.isupper() and load_lexicon().kind(fold(run)) is Kind.UNKNOWN:
        for cut in range(_SHORTEST_NAME, len(run) - _SHORTEST_NAME + 1):
            if is_name_somewhere(run[:cut]) and is_name_somewhere(run[cut:]):
                return [run[:cut], run[cut:]]
    return [run]


def _as_listed(part: _Part) -> str:
    """The word for a hospital that it misreads or runs on from, if any."""
    if run_on := _RUN_ON.match(part.key):
        return run_on[1] if len(part.key) <= run_on.end() + 1 else part.key
    is_misread = len(part.key) > 7 and not load_lexicon().frequency(part.key)
    alike = get_close_matches(part.key, _HOSPITALS_FIRST + _HOSPITALS_LAST, 1, _ALIKE) if is_misread else ()
    return alike[0] if alike else part.key


def _adjoining(parts: Sequence[_Part], *, backward: bool) -> list[_Part]:
    """The few that go on from the first, or back from the last, with no stop or lower-case word between."""
    pairs = list(pairwise(parts))
    steps = [(one, other.gap) for one, other in reversed(pairs)] if backward else [(one, one.gap) for _, one in pairs]

    def goes_on(step: tuple[_Part, str]) -> bool:
        part, gap = step
        is_joined = re.fullmatch(r"[ '’-]|\. | [1I]['’]", gap)
        return bool(is_joined) and (part.text[0].isupper() or part.key in terms.CONNECTORS | {"s"})

    return [part for part, _ in takewhile(goes_on, steps[:_LONGEST_NAME_LINE])]


def _is_a_label(part: _Part) -> bool:
    """Cut short to fit a form, or misread. It may then have a name's ending, as "Accesson" does."""
    is_named = is_name_somewhere(part.text)
    if not is_named and len(part.key) > _SHORTEST_NAME and any(label.startswith(part.key) for label in terms.LABELS):
        return True
    least = _A_LETTER_SHORT if is_named else _LIKE_A_LABEL
    return part.kind is Kind.UNKNOWN and bool(get_close_matches(part.key, terms.LABELS, 1, least))


def _is_among(part: _Part, names: Collection[str]) -> bool:
    if not (names and part.is_proper):
        return False
    return part.key in names or (part.is_no_word and bool(get_close_matches(part.key, names, 1, _ALIKE)))


def _is_greek_or_cyrillic_name(part: _Part) -> bool:
    """The reader takes some or all of its letters for Latin ones."""
    if len(part.key) < _SHORTEST_FOREIGN_NAME or not part.text[0].isupper() or part.kind is not Kind.UNKNOWN:
        return False
    if part.key.isascii():
        return part.key in _greek_and_cyrillic_names()
    spellings = as_latin(part.text.translate(_SMALL_GREEK))
    return any(get_close_matches(spelling, _greek_and_cyrillic_names(), 1, _ALIKE) for spelling in spellings)


@cache
def _greek_and_cyrillic_names() -> frozenset[str]:
    given, family = names_of("el_GR ru_RU uk_UA bg_BG")
    return frozenset(spelling for name in given | family for spelling in as_latin(name))


def _is_labelled(label: Sequence[_Part], name: _Part) -> bool:
    """Straight after such a label, one word will do. "Protocol name" is another."""
    is_persons = label[-1].key in _PERSON_LABELS and all(part.key in terms.LABELS for part in label[-2:])
    return is_persons and name.gap.strip() == ":" and (name.is_no_word or name.is_listed)


def _is_titled(title: _Part, name: _Part) -> bool:
    if title.key not in _TITLES or not title.text[0].isupper() or name.gap.strip() not in {"", "."}:
        return False
    # The box over a name may be read as a letter, with the small word after it.
    if len(name.key) < _SHORTEST_NAME and name.word.confidence < _SURELY_READ:
        return False
    is_plain = title.text.istitle() or title.key in _PLAIN_TITLES
    return name.is_proper and (is_plain or (name.is_listed and (name.is_no_word or "." in name.gap)))


def _follows_an_initial(initial: _Part, name: _Part) -> bool:
    if not (len(initial.text) == 1 and initial.text.isupper() and name.gap.strip() == "." and name.is_proper):
        return False
    if initial.text in _ANATOMY_INITIALS:
        return name.is_listed and name.kind >= Kind.NAME_OR_WORD
    return name.is_listed or name.is_no_word


def _has_three_names(parts: Sequence[_Part]) -> bool:
    """A given name and a listed one vouch for what stands between them, as Spanish has a first surname."""
    given, middle, last = parts
    is_shaped = middle.text.istitle() and last.text.istitle() and middle.gap == last.gap == " "
    return is_shaped and given.is_given_name and last.is_listed and last.kind >= Kind.NAME_OR_WORD


def _is_full_name(first: _Part, second: _Part, parts_on_line: int) -> bool:
    if not _BETWEEN_NAMES.fullmatch(second.gap):
        return False
    pair = first, second
    listed, no_words = (sum(getattr(part, sign) for part in pair) for sign in ("is_listed", "is_no_word"))
    if "^" in second.gap:  # as DICOM writes names, and Siemens its protocols
        is_alone = parts_on_line == 2 and not any(is_working_word(part.text) for part in pair)
        return bool(listed) or no_words == 2 or (is_alone and any(is_name_somewhere(part.text) for part in pair))
    if parts_on_line == 2 and first.is_given_name and second.text.istitle() and second.kind >= Kind.NAME_OR_WORD:
        return second.key not in NOBODYS_WORDS
    if parts_on_line == 2 and "," in second.gap and second.is_given_name and first.kind >= Kind.NAME_OR_WORD:
        return first.text[0].isupper() and first.key not in NOBODYS_WORDS
    if not (first.is_proper and second.is_proper):
        return False
    if "," in second.gap and parts_on_line <= _LONGEST_NAME_LINE:
        return no_words == 2 or bool(listed and (parts_on_line == 2 or max(one.kind for one in pair) > Kind.ORDINARY))
    if listed == 2:
        return max(part.kind for part in pair) >= Kind.NAME_OR_WORD
    # Three capitals may be an abbreviation, unless the other word is a known name.
    return any(
        one.is_listed and other.is_no_word and (len(one.key) >= _SHORTEST_NAME or one.kind is other.kind is Kind.NAME)
        for one, other in (pair, pair[::-1])
    )
