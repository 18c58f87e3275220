"""Names of people, places and institutions, found among the runs of capitalised words."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from phigate.redactor.language import terms
from phigate.redactor.language.lexicon import Kind
from phigate.redactor.language.patterns import starts_with_measurement
from phigate.redactor.language.tokens import Token, opens_field

# A longer run of capitals is a sentence, of which only the doubtful words are masked.
_LONGEST_NAME = 6
_JOINED = re.compile(r"[^\W\d_]{3}[_,~*][^\W\d_]{3}|[A-Z]{3}[-'\"][A-Z]{3}")
_AFTER_A_NAME = terms.AUXILIARIES | terms.INSTITUTIONS | terms.STREETS


@dataclass(frozen=True)
class _Run:
    before: Sequence[Token]
    tokens: Sequence[Token]
    after: Sequence[Token]
    # The next phrase in the row, which in a table holds this one's value.
    beside: Sequence[Token]

    @cached_property
    def words(self) -> list[Token]:
        """Without its initials and particles."""
        return [token for token in self.tokens if len(token.key) > 1 and token.key not in terms.FUNCTION_WORDS]

    @cached_property
    def kinds(self) -> list[Kind]:
        line = [*self.before, *self.tokens, *self.after, *self.beside]
        return [_kind_in_context(line, line.index(token)) for token in self.words]

    @property
    def mid_sentence(self) -> bool:
        previous = self.before[-1] if self.before else None
        return bool(previous and previous.parts and not (previous.ends_sentence or previous.ends_label))


def mask_names(tokens: Sequence[Token], beside: Sequence[Token]) -> None:
    for start, end in _runs(tokens):
        run = _Run(tokens[:start], tokens[start:end], tokens[end:], beside)
        if run.words and (_is_announced(run) or _is_institution(run) or _reads_as_name(run)):
            _mask_run(run.tokens)
            for token in _fragments(run):
                token.masked = True
    if len(tokens) <= _LONGEST_NAME:
        for pair in filter(_is_name_in_lower_case, pairwise(tokens)):
            _mask_run(pair)


def _runs(tokens: Sequence[Token]) -> Iterator[tuple[int, int]]:
    start = end = 0
    for index, token in enumerate(tokens):
        inside = end > start
        if _may_be_in_name(tokens[index:], inside, after_title=index > 0 and tokens[index - 1].is_title):
            start, end = (start if inside else index), index + 1
            if not (token.ends_sentence or token.ends_label):
                continue
        elif inside and (token.joins_name or token.key in terms.INSTITUTIONS) and not token.ends_label:
            continue
        if end > start:
            yield start, end
        start = end = 0
    if end > start:
        yield start, end


def _may_be_in_name(tokens: Sequence[Token], inside: bool, *, after_title: bool) -> bool:
    token = tokens[0]
    if (
        not token.capitalised
        or token.key in terms.GREETINGS
        or _opens_setting(tokens)
        or (token.is_title and not inside and (token.text.endswith(".") or not after_title))
    ):
        return False
    if token.ends_label:  # as a Spanish salutation does
        return token.kind >= Kind.NAME_OR_WORD and (inside or after_title or len(token.key) > 4)
    only_a_label = token.key in terms.LABELS and not (token.key in terms.INSTITUTIONS or token.may_be_name)
    return (
        token.is_initial
        or not only_a_label
        or token.text.endswith(",")
        or ((inside or after_title) and not opens_field(tokens))
    )


def _opens_setting(tokens: Sequence[Token]) -> bool:
    """As Im 87/133 does, which may stand right after a name in the next block of text."""
    is_short = len(tokens[0].key) == 2 and tokens[0].key in terms.ABBREVIATIONS - terms.STREETS
    return is_short and any(token.text[:1].isdigit() and not token.masked for token in tokens[1:2])


def _is_announced(run: _Run) -> bool:
    """A title comes before it, or a credential after, or it is written as DICOM writes names."""
    previous = next((token for token in reversed(run.before) if not token.joins_name), None)
    if previous and previous.is_title and not previous.text.endswith(","):
        # In capitals and without a full stop, MR and DR are a modality and a setting as often as they are titles.
        return not previous.text.isupper() or previous.text.endswith(".") or max(run.kinds) >= Kind.NAME_OR_WORD
    words = run.words
    signed = len(words) > 2 and words[-1].key in terms.CREDENTIALS and words[-2].text.endswith(",")
    monsieur = run.tokens[0].text == "M." and run.mid_sentence
    return signed or monsieur or any(map(_is_joined_name, words))


def _is_joined_name(token: Token) -> bool:
    """In small type the caret may be read as any other sign."""
    doubtful = token.may_be_name or token.kind >= Kind.NAME_OR_WORD
    return len(token.key) > 4 and ("^" in token.text or (doubtful and bool(_JOINED.search(token.text))))


def _is_institution(run: _Run) -> bool:
    others = [token.kind for token in run.words if token.key not in terms.INSTITUTIONS]
    first, last = run.words[0].key, run.words[-1].key
    if len(run.words) < 2 or len(others) == len(run.words):
        return False
    # Hospital Course is a heading, and Hospital del Norte is not.
    plainly_first = first in terms.INSTITUTIONS_FIRST and (first != "hospital" or len(run.tokens) > 2 or not others)
    if plainly_first or last in terms.INSTITUTIONS_LAST:
        return True
    # After a Spanish noun, General is only an adjective.
    in_english_order = run.words[0].english and last in terms.INSTITUTIONS
    headed = in_english_order or not {first, last}.isdisjoint(terms.SERVICES | terms.INSTITUTIONS_FIRST)
    return max(others, default=Kind.CLINICAL) >= (Kind.ORDINARY if headed else Kind.NAME_OR_WORD)


def _reads_as_name(run: _Run) -> bool:
    if _is_unvouched(run):
        return True
    if len(run.words) > 1 or any(token.is_initial for token in run.tokens[:-1]):
        return _is_full_name(run)
    return _is_lone_name(run, run.words[0], run.kinds[0])


def _is_unvouched(run: _Run) -> bool:
    """A few words stand alone, none is surely clinical, and one is short enough to pass for an abbreviation."""
    if run.after or not 2 <= len(run.tokens) <= 3 or (run.before and not run.before[-1].ends_label):
        return False
    doubtful = [token for token in run.words if token.guessed or (token.unlisted and len(token.key) < 10)]
    vouched = any(token.kind is Kind.CLINICAL and token not in doubtful for token in run.words)
    spoken = all(set(token.key) & set("aeiouy") or token.is_initial for token in run.tokens)
    return bool(doubtful) and spoken and not vouched and not any(token.has_digit for token in run.tokens)


def _is_full_name(run: _Run) -> bool:
    kinds, words = run.kinds, run.words
    if max(kinds) >= Kind.NAME or (len(words) <= 3 and all(token.may_be_name for token in words)):
        return True
    # Green is a clinical word as well as a name, so it does not vouch for the word beside it.
    is_pair = len(run.tokens) == len(words) == 2 and not (run.before or run.after)
    others = [kind for token, kind in zip(words, kinds, strict=True) if not token.may_be_name]
    if is_pair and len(others) == 1 and others[0] > Kind.CLINICAL and all(token.text.istitle() for token in words):
        return True
    if is_pair and words[0].text.endswith(",") and (words[1].may_be_name or not any(token.core for token in words)):
        return True
    surname_first = len(words) <= 4 and any(token.text.endswith(",") for token in words[:-1])
    # French and Spanish headings capitalise their first word only.
    title_case = (
        len(words) <= 4
        and all(token.text.istitle() for token in run.tokens)
        and not all(token.english for token in words)
    )
    with_initial = any(token.is_initial for token in run.tokens[:-1])
    in_prose = run.mid_sentence and run.before[-1].text.islower()
    if max(kinds) < Kind.NAME_OR_WORD:
        names_someone = in_prose and len(words) == 2 and run.before[-1].key not in terms.CONNECTORS
        return Kind.CLINICAL not in kinds and (surname_first or title_case or with_initial or names_someone)
    two_together = any(min(pair) is Kind.NAME_OR_WORD for pair in pairwise(kinds))
    return any((Kind.CLINICAL not in kinds, surname_first, title_case, in_prose, with_initial, two_together))


def _is_lone_name(run: _Run, token: Token, kind: Kind) -> bool:
    """Is there any other reason for its capital?"""
    if kind >= Kind.NAME:
        goes_on = bool(run.after) and run.after[0].text.islower() and run.after[0].key not in _AFTER_A_NAME
        wraps = bool(run.before) and not run.after and run.before[-1].ends_sentence and run.before[-1].text.islower()
        return not (token.rare and token.text.isalpha() and (goes_on or wraps) and not run.mid_sentence)
    if kind < Kind.NAME_OR_WORD or token.key in terms.ABBREVIATIONS or token.ends_label:
        return False
    if run.mid_sentence:
        return not run.before[-1].capitalised or run.before[-1].key in terms.GREETINGS | terms.NAME_LABELS
    after_scrap = all(other.ends_label and not other.is_word for other in run.before)
    return after_scrap and not run.after and token.may_be_name


def _kind_in_context(line: Sequence[Token], index: int) -> Kind:
    """The word before a dose or a result is a drug or an analyte, and the one before "disease" is an eponym."""
    token, after = line[index], line[index + 1 :]
    is_unit = index and len(token.key) <= 3 and re.fullmatch(r"\d+[.,]\d+", line[index - 1].text)
    if token.kind is Kind.CLINICAL or is_unit:
        return Kind.CLINICAL
    closed = token.text.endswith((",", "."))
    before_head = bool(after) and after[0].key in terms.EPONYM_HEADS and not after[0].ends_label
    after_head = index > 1 and line[index - 1].key == "de" and line[index - 2].key in terms.EPONYM_HEADS
    return (
        Kind.CLINICAL if after_head or (not closed and (before_head or starts_with_measurement(after))) else token.kind
    )


def _fragments(run: _Run) -> Sequence[Token]:
    """Words beside a name that belong to it, though they were misread or look like something else."""
    near = run.before[-3:]
    titles = [index for index, token in enumerate(near) if token.is_title and token.capitalised]
    if titles:
        return near[titles[-1] + 1 :]
    others = [*run.before, *run.after]
    if len(run.words) > 2 or len(others) != 1 or not others[0].text.isalpha() or len(others[0].key) < 3:
        return ()
    # A lone surname is rarer than a given name that is also a label's word.
    is_given_name = others[0].capitalised and len(run.tokens) == 1 and others[0].key not in terms.GREETINGS
    return others if is_given_name or not others[0].known or others[0].key in terms.INSTITUTIONS else ()


def _is_name_in_lower_case(pair: tuple[Token, Token]) -> bool:
    least, most = sorted(token.kind for token in pair)
    if least is Kind.NAME_OR_WORD and any(token.rare for token in pair):  # as likely a term with its adjective
        return False
    return least >= Kind.NAME_OR_WORD and most >= Kind.NAME and not any(token.capitalised for token in pair)


def _mask_run(run: Sequence[Token]) -> None:
    whole = len(run) <= _LONGEST_NAME or any(token.key in terms.INSTITUTIONS for token in run)
    last = len(run)
    # A sex, a view or a modality may follow a name.
    while (
        last > 1
        and run[last - 1].kind is Kind.CLINICAL
        and run[last - 1].text.isupper()
        and len(run[last - 1].text) <= 2
        and not run[last - 1].is_initial
    ):
        last -= 1
    for token in run[:last]:
        token.masked |= whole or token.kind >= Kind.NAME_OR_WORD
