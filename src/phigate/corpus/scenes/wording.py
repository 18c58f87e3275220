"""The fixed words of records and screens in each language, in the notation of `phrases`."""

from dataclasses import dataclass

from phigate.corpus.locales import Words, listed


@dataclass(frozen=True, kw_only=True)
class Wording:
    decimal_mark: str
    titles: Words  # a man's, a woman's
    # For each of the patient's values, the labels that it goes by. The first is short enough for a screen.
    labels: dict[str, Words]
    headings: dict[str, str]
    counter: str
    greeting: Words
    opening: Words
    follow_up: Words
    closing: str
    signed_by: str
    confidential: str
    vitals: Words
    questions: Words
    answers: Words  # yes, no
    lab_columns: Words
    # A test's name, its result, unit and reference range, with semicolons between.
    labs: Words
    lab_notes: Words
    drug_columns: Words
    frequencies: Words
    route: str
    allergies: Words
    leaflet: Words
    # What a screen calls each study.
    studies: dict[str, str]
    right_side: str
    specimens: Words
    menu: str


def _table(text: str) -> dict[str, str]:
    return dict(entry.split("=") for entry in listed(text))


def _labels(text: str) -> dict[str, Words]:
    return {name: tuple(spellings.split(";")) for name, spellings in _table(text).items()}


_ENGLISH = Wording(
    decimal_mark=".",
    titles=("Mr.", "Ms."),
    labels=_labels(
        """name=Name;Patient;Patient name|mrn=MRN;Record no.;Patient ID|born=DOB;Date of birth;Born|seen=Date;Visit date
        national_id=SSN;Social Security no.|accession=Acc;Accession;Order no.|street=Address|town=City|email=Email
        phone=Tel;Phone|other_phone=Contact phone|relative=Next of kin;Emergency contact
        referrer=Ref;Referred by;Ordered by|clinician=Op;Attending;Physician"""
    ),
    headings=_table(
        """form=Admission Form|lab=Laboratory Report|report=Imaging Report|drugs=Medication Chart|notes=Progress Note
        leaflet=Preparing for your scan|history=History|findings=Findings|impression=Impression
        plan=Plan|reason=Indication|vitals=Vital signs|screening=Safety screening|dose=Dose Report"""
    ),
    counter="Page {} of {}",
    greeting=listed("Dear Dr. {referrer_surname},|Dear Colleague,"),
    opening=listed(
        """Thank you for referring {title} {full_name}, whom I saw in clinic on {seen}.
        I reviewed {title} {surname} in the outpatient clinic on {seen} and the history is as follows.
        It was a pleasure to meet {full_name} today, together with a family member."""
    ),
    follow_up=listed(
        """The next appointment is on {later}. Please call {site_phone} with any questions.
        We will see {title} {surname} again on {later}.|A follow-up visit has been booked for {later}."""
    ),
    closing="Yours sincerely,",
    signed_by="Electronically signed by Dr. {clinician} on {seen}",
    confidential="Confidential medical record",
    vitals=listed("BP <105-165>/<60-95> mmHg|Pulse <54-104> bpm|Temp <36.1-38.2> °C|SpO2 <93-99>%|Weight <52-108> kg"),
    questions=listed(
        """Pacemaker or metal implant|Previous reaction to contrast|Kidney disease|Taking anticoagulants|Diabetes
        Fall in the last six months|Current smoker"""
    ),
    answers=("Yes", "No"),
    lab_columns=listed("Test|Result|Units|Reference"),
    labs=listed(
        """Hemoglobin;<10.2-16.4>;g/dL;12.0 - 16.0|White cell count;<3.6-13.8>;K/uL;4.0 - 11.0
        Platelets;<130-420>;K/uL;150 - 400|Sodium;<131-146>;mmol/L;135 - 145|Potassium;<3.3-5.4>;mmol/L;3.5 - 5.1
        Creatinine;<0.60-1.80>;mg/dL;0.60 - 1.20|Glucose;<72-190>;mg/dL;70 - 99|Albumin;<3.1-4.9>;g/dL;3.5 - 5.0
        Total bilirubin;<0.2-1.9>;mg/dL;0.1 - 1.2|ALT;<11-88>;U/L;7 - 56|C-reactive protein;<0.4-48.0>;mg/L;0 - 5
        TSH;<0.40-5.90>;mIU/L;0.40 - 4.00|Ferritin;<14-310>;ng/mL;30 - 300"""
    ),
    lab_notes=listed(
        """Sample slightly hemolyzed. Repeat potassium if clinically indicated.
        Fasting sample. Results should be interpreted with the clinical findings."""
    ),
    drug_columns=listed("Drug|Dose|Route|Frequency"),
    frequencies=listed("once daily|twice daily|every morning|at night|with meals"),
    route="oral",
    allergies=listed("No known drug allergies.|Allergic to penicillin (rash).|Intolerant of codeine (nausea)."),
    leaflet=listed(
        """Do not eat for 6 hours before the examination. You can drink water and take your usual tablets.
        Tell the staff if you could be pregnant, have kidney disease or have ever reacted to contrast.
        Remove jewelry and other metal objects. You will be asked to lie still and hold your breath briefly.
        The scan takes about <15-40> minutes. Drink plenty of fluids afterwards.
        Seek medical advice if you develop a rash, swelling or difficulty breathing."""
    ),
    studies=_table(
        """liver=LIVER SAG|gallbladder=GALLBLADDER LONG|kidney=RT KIDNEY SAG|thyroid=RT THYROID TRANS|heart=APICAL 4CH
        chest=CHEST PA ERECT|knee=KNEE AP|head=CT HEAD|abdomen=CT ABDOMEN|thorax=CT THORAX"""
    ),
    right_side="R",
    specimens=listed("Colon biopsy|Skin excision|Liver core|Gastric biopsy|Lymph node|Breast core"),
    menu="File   Edit   View   Tools   Help",
)
_FRENCH = Wording(
    decimal_mark=",",
    titles=("M.", "Mme"),
    labels=_labels(
        """name=Nom;Patient;Nom et prénom|mrn=IPP;N° de dossier;Dossier|born=DDN;Date de naissance;Né(e) le
        seen=Date;Date de visite|national_id=NIR;N° de sécurité sociale|accession=Examen;N° de demande|street=Adresse
        town=Ville|email=Courriel|phone=Tél;Téléphone|other_phone=Téléphone du contact
        relative=Personne à prévenir;Personne de confiance|referrer=Presc;Prescripteur;Adressé par
        clinician=Op;Médecin;Praticien"""
    ),
    headings=_table(
        """form=Fiche d'admission|lab=Résultats de laboratoire|report=Compte rendu d'imagerie|drugs=Ordonnance
        notes=Note d'évolution
        leaflet=Préparer votre examen|history=Antécédents|findings=Résultats
        impression=Conclusion|plan=Conduite à tenir|reason=Indication|vitals=Constantes
        screening=Questionnaire de sécurité|dose=Rapport de dose"""
    ),
    counter="Page {} sur {}",
    greeting=listed("Cher confrère,|Chère consœur,|Cher Docteur {referrer_surname},"),
    opening=listed(
        """Je vous remercie de m'avoir adressé {title} {full_name}, en consultation le {seen}.
        J'ai revu {title} {surname} en consultation le {seen} pour le motif suivant.
        J'ai reçu ce jour {full_name}, en présence de sa famille."""
    ),
    follow_up=listed(
        """Le prochain rendez-vous est fixé au {later}. Le secrétariat répond au {site_phone}.
        Nous reverrons {title} {surname} le {later}.|Une consultation de contrôle est prévue le {later}."""
    ),
    closing="Bien confraternellement,",
    signed_by="Validé par le Dr {clinician} le {seen}",
    confidential="Document médical confidentiel",
    vitals=listed("TA <105-165>/<60-95> mmHg|Pouls <54-104> bpm|Temp <36.1-38.2> °C|SpO2 <93-99> %|Poids <52-108> kg"),
    questions=listed(
        """Stimulateur cardiaque ou implant|Allergie au produit de contraste|Insuffisance rénale
        Traitement anticoagulant|Diabète|Chute dans les six derniers mois|Tabagisme actif"""
    ),
    answers=("Oui", "Non"),
    lab_columns=listed("Analyse|Résultat|Unités|Référence"),
    labs=listed(
        """Hémoglobine;<10.2-16.4>;g/dL;12,0 - 16,0|Leucocytes;<3.6-13.8>;G/L;4,0 - 10,0
        Plaquettes;<130-420>;G/L;150 - 400
        Sodium;<131-146>;mmol/L;135 - 145|Potassium;<3.3-5.4>;mmol/L;3,5 - 5,1|Créatinine;<52-160>;µmol/L;50 - 110
        Glycémie;<0.72-1.90>;g/L;0,70 - 1,10|Albumine;<31-49>;g/L;35 - 50|Bilirubine totale;<4-32>;µmol/L;3 - 21
        ALAT;<11-88>;UI/L;7 - 45|Protéine C réactive;<0.4-48.0>;mg/L;0 - 5|TSH;<0.40-5.90>;mUI/L;0,40 - 4,00
        Ferritine;<14-310>;µg/L;30 - 300"""
    ),
    lab_notes=listed(
        """Prélèvement légèrement hémolysé. Contrôler la kaliémie si nécessaire.
        Prélèvement à jeun. Résultats à interpréter selon le contexte clinique."""
    ),
    drug_columns=listed("Médicament|Dose|Voie|Posologie"),
    frequencies=listed("une fois par jour|matin et soir|le matin|au coucher|pendant les repas"),
    route="orale",
    allergies=listed("Aucune allergie connue.|Allergie à la pénicilline (urticaire).|Intolérance à la codéine."),
    leaflet=listed(
        """Restez à jeun pendant les 6 heures qui précèdent l'examen. Vous pouvez boire de l'eau.
        Signalez une grossesse possible, une maladie rénale ou une réaction à un produit de contraste.
        Retirez vos bijoux et tout objet métallique. Il faudra rester immobile et retenir votre respiration.
        L'examen dure environ <15-40> minutes. Buvez abondamment ensuite.
        Consultez un médecin en cas d'éruption, de gonflement ou de gêne respiratoire."""
    ),
    studies=_table(
        """liver=FOIE SAG|gallbladder=VÉSICULE LONG|kidney=REIN DROIT|thyroid=THYROÏDE TRANS|heart=APICALE 4 CAV
        chest=THORAX FACE DEBOUT|knee=GENOU FACE|head=TDM CRÂNE|abdomen=TDM ABDOMEN|thorax=TDM THORAX"""
    ),
    right_side="D",
    specimens=listed("Biopsie colique|Exérèse cutanée|Biopsie hépatique|Biopsie gastrique|Ganglion"),
    menu="Fichier   Édition   Affichage   Outils   Aide",
)
_SPANISH = Wording(
    decimal_mark=",",
    titles=("Sr.", "Sra."),
    labels=_labels(
        """name=Nombre;Paciente;Nombre y apellidos|mrn=NHC;N.º de historia;Historia clínica|seen=Fecha;Fecha de visita
        born=F. nac.;Fecha de nacimiento|national_id=DNI;DNI/NIE|accession=Estudio;N.º de petición|street=Domicilio
        town=Localidad|email=Correo|phone=Tel;Teléfono|other_phone=Teléfono de contacto
        relative=Persona de contacto;Familiar|referrer=Solic;Solicitante;Remitido por|clinician=Op;Médico;Facultativo"""
    ),
    headings=_table(
        """form=Hoja de ingreso|lab=Informe de laboratorio|report=Informe radiológico|drugs=Hoja de tratamiento
        notes=Nota de evolución|leaflet=Preparación para su prueba|history=Antecedentes|findings=Hallazgos
        impression=Conclusión|plan=Plan|reason=Motivo|vitals=Constantes vitales|screening=Cuestionario de seguridad
        dose=Informe de dosis"""
    ),
    counter="Página {} de {}",
    greeting=listed("Estimado colega:|Estimada compañera:|Estimado Dr. {referrer_surname},"),
    opening=listed(
        """Gracias por remitirnos a {full_name}, a quien atendí en consulta el {seen}.
        Acude a revisión {title} {surname} el {seen} por el siguiente motivo.
        Hoy he valorado a {full_name}, que acude con un familiar."""
    ),
    follow_up=listed(
        """La próxima cita será el {later}. Para cualquier duda, llame al {site_phone}.
        Citamos de nuevo a {full_name} el {later}.|Se programa una revisión para el {later}."""
    ),
    closing="Atentamente,",
    signed_by="Firmado por Dr. {clinician} el {seen}",
    confidential="Documento clínico confidencial",
    vitals=listed("TA <105-165>/<60-95> mmHg|Pulso <54-104> lpm|Temp <36.1-38.2> °C|SpO2 <93-99> %|Peso <52-108> kg"),
    questions=listed(
        """Marcapasos o implante metálico|Reacción previa al contraste|Enfermedad renal|Tratamiento anticoagulante
        Diabetes|Caída en los últimos seis meses|Fumador activo"""
    ),
    answers=("Sí", "No"),
    lab_columns=listed("Prueba|Resultado|Unidades|Referencia"),
    labs=listed(
        """Hemoglobina;<10.2-16.4>;g/dL;12,0 - 16,0|Leucocitos;<3.6-13.8>;mil/µL;4,0 - 11,0
        Plaquetas;<130-420>;mil/µL;150 - 400|Sodio;<131-146>;mmol/L;135 - 145|Potasio;<3.3-5.4>;mmol/L;3,5 - 5,1
        Creatinina;<0.60-1.80>;mg/dL;0,60 - 1,20|Glucosa;<72-190>;mg/dL;70 - 100|Albúmina;<3.1-4.9>;g/dL;3,5 - 5,0
        Bilirrubina total;<0.2-1.9>;mg/dL;0,1 - 1,2|ALT;<11-88>;U/L;7 - 45|Proteína C reactiva;<0.4-48.0>;mg/L;0 - 5
        TSH;<0.40-5.90>;mUI/L;0,40 - 4,00|Ferritina;<14-310>;ng/mL;30 - 300"""
    ),
    lab_notes=listed(
        """Muestra ligeramente hemolizada. Repetir el potasio si está indicado.
        Muestra en ayunas. Los resultados deben valorarse con la clínica."""
    ),
    drug_columns=listed("Fármaco|Dosis|Vía|Pauta"),
    frequencies=listed("una vez al día|cada 12 horas|por la mañana|al acostarse|con las comidas"),
    route="oral",
    allergies=listed("Sin alergias conocidas.|Alergia a la penicilina (urticaria).|Intolerancia a la codeína."),
    leaflet=listed(
        """No coma nada durante las 6 horas previas a la prueba. Puede beber agua y tomar su medicación habitual.
        Avise al personal si puede estar embarazada, tiene una enfermedad renal o es alérgico al contraste.
        Quítese las joyas y los objetos metálicos. Deberá permanecer inmóvil y contener la respiración.
        La prueba dura unos <15-40> minutos. Después beba abundante líquido.
        Consulte a un médico si aparece erupción, hinchazón o dificultad para respirar."""
    ),
    studies=_table(
        """liver=HÍGADO SAG|gallbladder=VESÍCULA LONG|kidney=RIÑÓN DERECHO|thyroid=TIROIDES TRANS|heart=APICAL 4C
        chest=TÓRAX PA|knee=RODILLA AP|head=TC CRÁNEO|abdomen=TC ABDOMEN|thorax=TC TÓRAX"""
    ),
    right_side="D",
    specimens=listed("Biopsia de colon|Escisión cutánea|Biopsia hepática|Biopsia gástrica|Ganglio linfático"),
    menu="Archivo   Editar   Ver   Herramientas   Ayuda",
)
WORDING = {"en": _ENGLISH, "es": _SPANISH, "fr": _FRENCH}
