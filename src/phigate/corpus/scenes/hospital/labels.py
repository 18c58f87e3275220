"""The words of scanners' pages, stickers and stamps in each language, in the notation of `phrases`."""

from phigate.corpus.locales import listed
from phigate.corpus.scenes.phrases import Phrases

_LANGUAGES = ("en", "fr", "es")
# A row has a name, then its English, French and Spanish, with semicolons between other ways to put it.
_TABLE = """
    name|Patient Name;Name;Patient;Pt|Nom du patient;Patient|Paciente;Nombre
    mrn|Patient ID;ID;PID;MRN|ID patient;IPP|ID paciente;NHC
    born|Birth Date;DOB;Patient Birth Date|Naissance;DDN|Nacimiento;F. nac.
    seen|Study Date;Exam Date;Date|Date d'examen;Date|Fecha del estudio;Fecha
    surname|Last Name|Nom|Apellidos
    given|First Name|Prénom|Nombre
    age|Age;Patient Age|Âge|Edad
    sex|Sex|Sexe|Sexo
    institution|Institution;Site|Établissement|Centro
    other_address|Address|Adresse|Domicilio
    site|Facility address|Adresse du site|Dirección
    fax|Fax|Fax|Fax
    plan_number|Member ID;Insurance no.|N° de mutuelle|N.º de póliza
    account_number|Account;Acct|N° de compte|N.º de cuenta
    licence_number|License no.;Lic.|N° d'ordre|N.º colegiado
    vehicle_id|Vehicle|Véhicule|Vehículo
    device_id|S/N;Serial no.|N° de série;S/N|N.º de serie;S/N
    ip_address|Worklist server|Serveur|Servidor
    height|Height|Taille|Talla
    weight|Weight|Poids|Peso
    exam|Exam type|Type d'examen|Tipo de estudio
    entry|Patient Data;Patient Registration|Données du patient|Datos del paciente
    buttons|Worklist    Cancel    OK|Liste    Annuler    OK|Lista    Cancelar    OK
    signature|Signature|Signature|Firma
    received|RECEIVED;SCANNED|REÇU LE|RECIBIDO
    accident|Accident Registration|Déclaration d'accident|Parte de accidente
    implant|Implant Record|Fiche d'implant|Registro de implante
    brain|BRAIN AX|CERVEAU AX|CEREBRO AX
    spine|L-SPINE SAG|RACHIS LOMBAIRE SAG|COLUMNA LUMBAR SAG
    note_doctor|d/w Dr {referrer_surname};per {referrer}|vu avec Dr {referrer_surname}|avisado Dr {referrer_surname}
    note_patient|{surname} {born};pt is {full_name}|{surname} {born};pour {full_name}|{surname} {born};es {full_name}
    note_call|rpt {later};call {phone}|revoir le {later};appeler {phone}|repetir {later};llamar {phone}
"""
_WORDS = {
    name: dict(zip(_LANGUAGES, (cell.split(";") for cell in cells), strict=True))
    for name, *cells in map(listed, _TABLE.strip().splitlines())
}


def words(phrases: Phrases, name: str) -> str:
    """One way to put something, from this table or from the labels that records use."""
    known = _WORDS[name][phrases.patient.language] if name in _WORDS else phrases.wording.labels[name][:2]
    return phrases.rng.choice(known)


def labelled(phrases: Phrases, name: str) -> str:
    """A line of the form "Label: value"."""
    return f"{words(phrases, name)}: {phrases.patient.sex if name == 'sex' else f'{{{name}}}'}"
