"""How names, dates, addresses and institutions are written in each language."""

from dataclasses import dataclass

Words = tuple[str, ...]


def listed(text: str) -> Words:
    """Split a list written with bars or line breaks between its entries."""
    return tuple(entry.strip() for line in text.splitlines() for entry in line.split("|") if entry.strip())


@dataclass(frozen=True, kw_only=True)
class Locale:
    faker_locale: str
    two_surnames_share: float
    surname_joiner: str
    months: Words
    short_months: Words
    date_formats: Words
    # With the year in two digits, as older scanners print it.
    short_date_formats: Words
    # In these two, # stands for a digit and % for one other than 0.
    phone_formats: Words
    towns: Words
    streets: Words
    street_formats: Words
    institution_names: Words
    institution_formats: Words


_ENGLISH = Locale(
    faker_locale="en_US",
    two_surnames_share=0.08,
    surname_joiner="-",
    months=listed("January|February|March|April|May|June|July|August|September|October|November|December"),
    short_months=listed("Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec"),
    date_formats=listed(
        """{m:02}/{d:02}/{y}|{m:02}/{d:02}/{y}|{m}/{d}/{y}|{y}-{m:02}-{d:02}|{d:02}-{MON}-{y}
        {month} {d}, {y}|{d} {month} {y}|{mon} {d}, {y}|{d:02} {mon} {y}"""
    ),
    short_date_formats=listed(
        "{m:02}/{d:02}/{yy:02}|{m}/{d}/{yy:02}|{d:02}-{MON}-{yy:02}|{d:02}{MON}{yy:02}|{m:02}-{d:02}-{yy:02}"
    ),
    phone_formats=listed("(61%) 555-01##|41%-555-01##|+1 31% 555 01##|(70%) 555-01##|50%.555.01##"),
    towns=listed(
        """Springfield, IL 627##|Dayton, OH 454##|Salem, OR 973##|Madison, WI 537##|Fresno, CA 937##
        Albany, NY 122##|Mobile, AL 366##|Reading, PA 196##|Boulder, CO 803##|Tacoma, WA 984##|Waco, TX 767##
        Duluth, MN 558##|Bangor, ME 044##|Savannah, GA 314##|Little Rock, AR 722##|Grand Rapids, MI 495##"""
    ),
    streets=listed(
        """Maple|Oak|Cedar|Willow|Church|Mill|Station|Lincoln|Jefferson|Orchard|Harbor|Meadow|Chestnut|Franklin
        Sunset|Highland|Prospect|Juniper|Canal|Market|Spring|Quarry|Beacon|Lakeshore"""
    ),
    street_formats=listed(
        """{number} {name} Street|{number} {name} Avenue|{number}0 {name} Road|{number} {name} Lane
        {number}5 {name} Dr|{number} {name} St, Apt 4|{number} N {name} Ave|{number} {name} Court"""
    ),
    institution_names=listed(
        """Mercy|St. Luke's|Riverside|Northfield|Good Samaritan|Lakeview|Providence|St. Brigid's|Fairhaven|Ashford
        Cedar Valley|Harborview|Kingsbridge|Summit|Westbrook|Holy Cross|Pine Ridge|Whitmore|Unity|Eastgate"""
    ),
    institution_formats=listed(
        "{} General|{} General Hospital|{} Medical Center|{} Hospital|{} Clinic|{} Memorial|{} Health|{} Infirmary"
    ),
)
_FRENCH = Locale(
    faker_locale="fr_FR",
    two_surnames_share=0.08,
    surname_joiner="-",
    months=listed("janvier|février|mars|avril|mai|juin|juillet|août|septembre|octobre|novembre|décembre"),
    short_months=listed("janv.|févr.|mars|avr.|mai|juin|juil.|août|sept.|oct.|nov.|déc."),
    date_formats=listed(
        """{d:02}/{m:02}/{y}|{d:02}/{m:02}/{y}|{d:02}.{m:02}.{y}|{d:02}-{m:02}-{y}|{y}-{m:02}-{d:02}
        {d} {month} {y}|{d} {month} {y}|{d} {mon} {y}"""
    ),
    short_date_formats=listed("{d:02}/{m:02}/{yy:02}|{d:02}.{m:02}.{yy:02}|{d:02}-{m:02}-{yy:02}"),
    phone_formats=listed("01 99 00 ## ##|06 39 98 ## ##|04.65.71.##.##|+33 2 61 91 ## ##|05 36 49 ## ##"),
    towns=listed(
        """6900% Lyon|7501# Paris|1300% Marseille|44%00 Nantes|33%00 Bordeaux|25%00 Besançon|45%00 Orléans
        30%00 Nîmes|42%00 Saint-Étienne|37%00 Tours|84%00 Orange|34%00 Béziers|27%00 Évreux|89%00 Sens"""
    ),
    streets=listed(
        """des Lilas|Victor Hugo|de la République|Jean Jaurès|du Château|des Écoles|de l'Église|Pasteur|des Tilleuls
        de la Gare|Émile Zola|du Marché|des Acacias|Gambetta|de Verdun|Saint-Exupéry|des Peupliers|Carnot"""
    ),
    street_formats=listed(
        """{number} rue {name}|{number}, rue {name}|{number} avenue {name}|{number} boulevard {name}
        {number} bis rue {name}|{number} allée {name}|{number} impasse {name}"""
    ),
    institution_names=listed(
        """Saint-Éloi|Sainte-Thérèse|du Parc|des Cèdres|Bellevue|Beauséjour|de l'Espérance|du Val Fleuri|Montclair
        des Trois Rivières|Saint-Rémi|de la Côte|Bon Secours|des Glycines|Valmont|du Lac"""
    ),
    institution_formats=listed("Hôpital {}|Clinique {}|Centre hospitalier {}|Polyclinique {}|CH {}|Institut {}"),
)
_SPANISH = Locale(
    faker_locale="es_ES",
    two_surnames_share=0.7,
    surname_joiner=" ",
    months=listed("enero|febrero|marzo|abril|mayo|junio|julio|agosto|septiembre|octubre|noviembre|diciembre"),
    short_months=listed("ene|feb|mar|abr|may|jun|jul|ago|sep|oct|nov|dic"),
    date_formats=listed(
        """{d:02}/{m:02}/{y}|{d:02}/{m:02}/{y}|{d}/{m}/{y}|{d:02}-{m:02}-{y}|{y}-{m:02}-{d:02}
        {d} de {month} de {y}|{d:02}-{MON}-{y}|{d} {mon} {y}"""
    ),
    short_date_formats=listed("{d:02}/{m:02}/{yy:02}|{d}/{m}/{yy:02}|{d:02}-{MON}-{yy:02}"),
    phone_formats=listed("6## ### ###|91# ## ## ##|+34 6## ## ## ##|93# ### ###|6########"),
    towns=listed(
        """280#% Madrid|080#% Barcelona|4101# Sevilla|2901# Málaga|1400% Córdoba|2400% León|1100% Cádiz
        0500% Ávila|2600% Logroño|3320% Gijón|1800% Granada|0400% Almería|1000% Cáceres|1500% A Coruña"""
    ),
    streets=listed(
        """Mayor|de Alcalá|del Sol|de la Constitución|San Martín|de Cervantes|Real|de los Olivos|de Andalucía
        del Carmen|Ramón y Cajal|de la Estación|de Goya|de las Acacias|Nueva|de Aragón|del Río|Colón"""
    ),
    street_formats=listed(
        """Calle {name}, {number}|C/ {name} {number}|Avenida {name}, {number}|Plaza {name} {number}
        Calle {name} {number}, 2º B|Paseo {name}, {number}|Avda. {name} {number}"""
    ),
    institution_names=listed(
        """San Rafael|Santa Lucía|La Paloma|del Mar|Virgen del Valle|Los Álamos|San Andrés|La Merced|Montecillo
        El Rosario|Río Claro|Santa Inés|Buenavista|del Norte|Peñalba|La Alameda"""
    ),
    institution_formats=listed("Hospital {}|Clínica {}|Hospital General {}|Centro Médico {}|Policlínica {}"),
)
LOCALES = {"en": _ENGLISH, "es": _SPANISH, "fr": _FRENCH}
