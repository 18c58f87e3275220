"""A word with what the rules ask of it, worked out once."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from itertools import takewhile

from phigate.model.folding import fold_each
from phigate.redactor.language import terms
from phigate.redactor.language.lexicon import Kind, Lexicon
from phigate.text_finder.results import TextLine, Word, enclose

_LEGIBLE_NUMBER, _LEGIBLE_ABBREVIATION, _SURELY_READ = 0.45, 0.6, 0.85
_NEARLY_A_LABEL = 0.85
_LETTERS = re.compile(r"[^\W\d_ºª]+")
_ELISION = re.compile(r"^\W*(?:[cdjlmnst]|qu|jusqu|lorsqu)['’](?=\w)|['’]s\b", re.IGNORECASE)
_LIGATURE = re.compile("[œæ]e?")
_MISREAD_INITIALS = {"0.": "O.", "l.": "I.", ").": "J.", "].": "J.", "}.": "J."}
# What the reader may make of a colon in small type.
_MISREAD_COLON = re.compile(r"(?<=[^\W\d])[ıil1!tr]$")
_WITH_ONES = re.compile(r"(?<!\w)[A-Za-z][a-zé]+(?:1+[a-z]*)+(?!\w|[.,]\d)")
_WITH_ZEROS = re.compile(r"(?<!\w)(?=\w*0)(?:[^\W\d]|0)+(?!\w|[.,]\d)")
_O_FOR_ZERO = re.compile(r"O(?=[.,]\d)")
_INNER_CAPITAL = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


@dataclass(eq=False)
class Token:
    word: Word
    # Its runs of letters, folded: "Jean-Luc's" has two.
    parts: tuple[str, ...] = field(repr=False)
    kind: Kind
    capitalised: bool
    # Every part is a word as it stands, without being taken for an abbreviation or a slip.
    known: bool
    rare: bool
    # A long part is in no list of words.
    unlisted: bool
    english: bool
    # Every part is a common name, whatever else it is.
    may_be_name: bool
    # Every part is so much a clinical word that a capital doesn't make it a name.
    core: bool
    # It is in no list of ours, and passes only for having the shape of an abbreviation or a slip.
    guessed: bool
    # Its key, or the label's word that it misreads.
    label: str = field(repr=False)
    masked: bool = False

    @property
    def text(self) -> str:
        return self.word.text

    @property
    def key(self) -> str:
        return "".join(self.parts)

    @property
    def has_digit(self) -> bool:
        return any(sign.isdigit() for sign in self.text)

    @property
    def is_word(self) -> bool:
        return bool(self.key) and not self.has_digit and (self.known or self.label in terms.LABELS)

    @property
    def is_plainly_clinical(self) -> bool:
        return self.kind is Kind.CLINICAL and self.known and not self.may_be_name

    @property
    def is_doubtfully_read(self) -> bool:
        return self.word.confidence < _LEGIBLE_ABBREVIATION

    @property
    def is_surely_read(self) -> bool:
        return self.word.confidence >= _SURELY_READ

    @property
    def is_garbled(self) -> bool:
        if self.has_digit and len(self.text) > 4 and self.word.confidence < _LEGIBLE_NUMBER:
            return True
        return len(self.text) > 3 and not self.known and self.is_doubtfully_read

    @property
    def is_title(self) -> bool:
        return self.key in terms.TITLES and not self.has_digit and not self.text.endswith(":")

    @property
    def is_initial(self) -> bool:
        return self.capitalised and self.text.endswith(".") and all(len(part) == 1 for part in self.parts)

    @property
    def joins_name(self) -> bool:
        return self.text == "&" or (self.key in terms.CONNECTORS and not self.has_digit and not self.ends_label)

    @property
    def ends_label(self) -> bool:
        return self.text.endswith((":", "="))

    @property
    def ends_sentence(self) -> bool:
        shortened = (
            len(self.key) <= 1 + self.capitalised
            or self.is_title
            or self.key in terms.STREETS | terms.ADDRESS_PARTS | {"ste"}
        )
        return self.text.endswith((";", "?", "!")) or (self.text.endswith(".") and (self.has_digit or not shortened))


def tokenise(phrase: TextLine, lexicon: Lexicon) -> list[Token]:
    tokens: list[Token] = []
    for word in _mend_broken_words(phrase.words, lexicon):
        may_be_initial = not tokens or tokens[-1].is_title or tokens[-1].ends_label
        text = _MISREAD_INITIALS.get(word.text, word.text) if may_be_initial else word.text
        text = re.sub(r"(?<=[^\W\d][:,])\W+$", "", text)
        text = re.sub(r"^[1I](?=['’][^\W\d]{3})", "l", text)
        if tokens and tokens[-1].is_title and tokens[-1].capitalised and fold_each(text) not in terms.FUNCTION_WORDS:
            text = re.sub("^l(?!['’])", "I", text)
        text = _mend_digits(_mend_label(text, lexicon), lexicon).replace("ł", "l").replace("ı", "i")
        tokens.append(_token(replace(word, text=text), lexicon))
    _mend_colon(tokens)
    if 2 <= len(tokens) <= 3 and tokens[1].capitalised:
        tokens[0] = _mend_start_of_name(tokens[0])
    if len(tokens) == 2 and tokens[0].capitalised and tokens[0].kind >= Kind.NAME_OR_WORD and not tokens[0].ends_label:
        tokens[1].capitalised |= tokens[1].kind >= Kind.NAME
    return tokens


def _mend_broken_words(words: Sequence[Word], lexicon: Lexicon) -> list[Word]:
    """Small type has gaps inside its words that are as wide as its spaces."""
    mended: list[Word] = []
    for word in words:
        head = mended[-1] if mended else Word("", word.box)
        first, second = fold_each(head.text), fold_each(word.text).rstrip(".,:;")
        alike = head.text.isupper() if word.text.isupper() else word.text.islower()
        if alike and first.isalpha() and second.isalpha() and _is_one_word(first, second, lexicon):
            confidence = min(head.confidence, word.confidence)
            box, trails = enclose(head.box, word.box), (*head.trails[:2], *word.trails[2:])
            mended[-1] = Word(head.text + word.text, box, confidence, head.cut or word.cut, trails)
        else:
            mended.append(word)
    return mended


def _is_one_word(first: str, second: str, lexicon: Lexicon) -> bool:
    rarest = min(lexicon.frequency(part) for part in (first, second))
    is_label = first + second in terms.LABELS and min(len(first), len(second)) == 1 and first not in terms.LABELS
    return is_label or (rarest < 3 and lexicon.frequency(first + second) > max(rarest, 2.2))


def _mend_colon(tokens: list[Token]) -> None:
    """In small type, the colon after the label that starts a line may be read as a full stop, or lost."""
    count = len(list(takewhile(lambda token: token.key in terms.LABELS or token.joins_name, tokens)))
    if not 0 < count < len(tokens) or any(token.ends_label for token in tokens[: count + 1]):
        return
    last, value = tokens[count - 1], tokens[count]
    stopped = last.text.endswith((".", ";")) and len(last.key) > 3
    names = last.key in terms.NAME_LABELS and value.capitalised and (stopped or last.key in terms.SELDOM_IN_PROSE)
    if names or (last.key in terms.ADDRESS_LABELS and last.capitalised and (stopped or value.has_digit)):
        tokens[count - 1] = replace(last, word=replace(last.word, text=last.text.rstrip(".;") + ":"))


def _mend_start_of_name(token: Token) -> Token:
    """In small type a capital may be read as a small letter, and the comma after a surname as a full stop."""
    if token.text.isupper() and token.ends_sentence and not token.has_digit:
        return replace(token, word=replace(token.word, text=token.text[:-1] + ","))
    return replace(token, capitalised=token.capitalised or token.kind >= Kind.NAME)


def opens_field(tokens: Sequence[Token]) -> bool:
    """The first token is a label's word, and a colon or a number after it shows that it is used as one."""
    if tokens[0].key not in terms.LABELS or tokens[0].text.endswith(","):
        return False
    rest = next(
        (token for token in tokens if token.ends_label or not (token.key in terms.LABELS or token.joins_name)), None
    )
    return bool(rest and (rest.ends_label or rest.has_digit))


def letter_runs(text: str) -> list[str]:
    return _LETTERS.findall(_LIGATURE.sub("oe", _ELISION.sub("", text)).replace("Œ", "Oe"))


def _token(word: Word, lexicon: Lexicon) -> Token:
    text = word.text
    runs = [_mend_upright_strokes(run, lexicon) for run in letter_runs(text)]
    coded = any(sign.isdigit() for sign in text)
    kind = max((_run_kind(run, coded, lexicon) for run in runs), default=Kind.CLINICAL)
    capitalised = any(run[0].isupper() for run in runs) and (not coded or kind >= Kind.NAME_OR_WORD)
    parts = tuple(map(fold_each, runs))
    key = "".join(parts)
    known = all(lexicon.kind(part) <= Kind.NAME_OR_WORD or lexicon.frequency(part) > 2 for part in parts)
    # Words that ran together may end as a medical word does.
    known &= not any(
        len(run) > 12 and not lexicon.frequency(fold_each(run)) and not run[1:].islower() and not run.isupper()
        for run in runs
    )
    may_be_label = (
        text.endswith(":")
        and len(key) > 3
        and not coded
        and lexicon.frequency(key) < 3.2
        and (kind > Kind.CLINICAL or not lexicon.is_listed(key))
    )
    label = (may_be_label and key not in terms.LABELS and lexicon.nearest_label(key)) or key
    if (
        text.endswith(":")
        and label not in terms.LABELS
        and parts[-1:]
        and parts[-1] in terms.LABELS
        and len(parts[-1]) > 2
    ):
        label = parts[-1]  # as in F.nac.:
    if label != key or (may_be_label and lexicon.is_near_word(key)):
        kind = min(kind, Kind.ORDINARY)
    elif kind is Kind.UNKNOWN and len(key) > 6 and not coded:  # a form's labels have no colons
        label = next(iter(get_close_matches(key, terms.PERSON_LABELS, 1, _NEARLY_A_LABEL)), key)
    return Token(
        word,
        parts,
        kind,
        capitalised,
        known=known,
        rare=any(map(lexicon.is_rare, parts)),
        unlisted=any(len(part) > 5 and not lexicon.is_listed(part) for part in parts) and not text.isupper(),
        english=all(map(lexicon.is_english, parts)),
        may_be_name=bool(parts) and lexicon.names.issuperset(parts),
        core=kind is Kind.CLINICAL and all(map(lexicon.is_core_term, parts)),
        guessed=kind <= Kind.ORDINARY and any(len(part) > 1 and lexicon.kind(part) > Kind.ORDINARY for part in parts),
        label=label,
    )


def _mend_label(text: str, lexicon: Lexicon) -> str:
    stem = _MISREAD_COLON.sub("", text)
    is_label = fold_each(stem) in terms.LABELS | terms.TITLES and (len(stem) > 2 or text.endswith("ı"))
    return (
        f"{stem}:"
        if is_label and stem != text and stem[0].isupper() and lexicon.frequency(fold_each(text)) < 2
        else text
    )


def _mend_digits(text: str, lexicon: Lexicon) -> str:
    """A 0 in a word is an O, a 1 is an l, and an O before a decimal point is a 0."""

    def as_word(found: re.Match[str]) -> str:
        letters = sum(map(str.isalpha, found[0]))
        word = found[0].replace("0", "O")
        is_word = letters >= 4 or (letters >= 2 and lexicon.frequency(fold_each(word)) > 2.8)
        return word if is_word else found[0]

    def with_ls(found: re.Match[str]) -> str:
        word = found[0].replace("1", "l")
        frequency = lexicon.frequency(fold_each(word))
        if len(word) == 3 or word.islower():  # more often a setting or a gene, as Gn1 and her1 are
            return word if frequency > (3.8 if word.istitle() else 4.5) or fold_each(word) in terms.LABELS else found[0]
        return word if frequency > 2 or found[0][-1] != "1" else found[0]

    text = _WITH_ONES.sub(with_ls, text)
    return _O_FOR_ZERO.sub("0", _WITH_ZEROS.sub(as_word, text))


def _mend_upright_strokes(run: str, lexicon: Lexicon) -> str:
    """In many typefaces l and I are one glyph. Take the reading that is a word, or else the commoner."""
    if len(run) > 2 and run.replace("l", "I").isupper():
        return run.replace("l", "I")
    if run[0] not in "lI" or not run[1:].islower():
        return run
    readings = [run, ("I" if run[0] == "l" else "l") + run[1:]]
    listed = [
        reading for reading in readings if fold_each(reading) in terms.UNITS or fold_each(reading) in lexicon.names
    ]
    return max(listed or readings, key=lambda reading: lexicon.frequency(fold_each(reading)) + 1.5 * (reading == run))


def _run_kind(run: str, coded: bool, lexicon: Lexicon) -> Kind:
    folded = fold_each(run)
    kind = lexicon.kind(folded)
    if kind <= Kind.ORDINARY:
        return kind
    if (coded and len(run) <= 3) or (len(run) <= 3 and not run.istitle() and folded not in lexicon.names):
        return Kind.ORDINARY if run.isupper() and not coded and not lexicon.is_abbreviation(folded) else Kind.CLINICAL
    if len(run) == 1 or (folded not in lexicon.names and lexicon.is_abbreviation(folded)):
        return Kind.CLINICAL
    if run.isupper() and kind is Kind.UNKNOWN and lexicon.is_terms_run_together(folded):
        return Kind.CLINICAL
    if kind is Kind.UNKNOWN and lexicon.is_phrase_run_together(folded):
        return Kind.ORDINARY
    if kind is Kind.UNKNOWN and len(run) > 8 and lexicon.kind(lexicon.without_joined_word(folded)) <= Kind.ORDINARY:
        return Kind.ORDINARY
    if run.islower() and kind is Kind.UNKNOWN and lexicon.is_near_word(folded):
        return Kind.ORDINARY
    if kind is Kind.UNKNOWN and (lexicon.is_compound(folded, shortest=5) or lexicon.is_terms_run_together(folded)):
        return Kind.NAME_OR_WORD
    pieces = _INNER_CAPITAL.split(run)
    if len(pieces) > 1 and kind is Kind.UNKNOWN:
        return max(_run_kind(piece, True, lexicon) for piece in pieces)
    return kind
