"""Closed classes of English, French and Spanish words. All are in lower case and without accents."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


TITLES = _words("""
    mr mrs ms miss mx dr drs doctor prof professor sir dame rev nurse sister
    mme mlle madame monsieur mademoiselle docteur docteure dre pr professeur professeure
    sr sra srta senor senora senorita don dona dna dra doctora profesor profesora lic
""")
CREDENTIALS = _words("md do rn np pa phd mbbs mbchb frcr frcp frcs mrcp frcpath facr rdms rt")
GREETINGS = _words("dear cher chere chers estimado estimada estimados querido querida attn re cc")

# They may stand inside a name, in lower case: Hôpital de la Croix, Ortega y Gasset.
CONNECTORS = _words("""
    de del la las los le les du des y e et of the and upon on sur sous en aux van von der den da di el al d l
""")
# They follow the subject of a sentence, which may be a person.
AUXILIARIES = _words("is was has had will would can does did and est a etait avait et es ha fue tiene esta y")
PARTICLES = _words("van von der den ten ter da das dos di al bin ben")
FUNCTION_WORDS = CONNECTORS | _words("""
    a an as at by for from in into is are was were be no not or to with without this that these it its he she his her
    we our you your yours i if all any has have had please thank thanks per via than but there
    au avec sans ce ces cette dans est il elle ils je nous vous votre vos notre ne pas ou par pour qui que sa son ses
    un une con sin para por se su sus es lo una ha hay este esta muy
""")

# English puts the kind of institution or street last, and French and Spanish put it first.
INSTITUTIONS_LAST = _words("""
    hospital hospitals hosp infirmary center centre ctr institute university college foundation trust memorial hospice
""")
INSTITUTIONS_FIRST = _words("""
    hopital hopitaux clinique polyclinique centre institut fondation ch chi chr chru chu ghu ehpad
    hospital hosp clinica policlinica centro instituto fundacion sanatorio complejo
""")
# These name a department as often as an institution, so the words around them decide.
SERVICES = _words("""
    clinic clinics laboratories labs healthcare associates partners laboratoire cabinet maison groupe laboratorio
    laboratorios saint sainte ste san santa
""")
INSTITUTIONS = (
    INSTITUTIONS_LAST
    | INSTITUTIONS_FIRST
    | SERVICES
    | _words("""
    general regional central community county district medical med laboratory royal nhs health practice group st
    hospitalier hospitaliere universitaire sante universitario universitaria hospitalario salud comarcal
""")
)
STREETS_FIRST = _words("""
    rue avenue av boulevard bd place chemin allee impasse quai route cours faubourg
    calle avenida avda paseo plaza camino carretera ronda rambla pasaje callejon glorieta urbanizacion travesia via
""")
STREETS = STREETS_FIRST | _words("""
    street st dr ct pl road rd ave lane ln drive blvd court square sq terrace crescent close way parkway highway hwy
    gardens grove mews row circle trail alley
""")
ADDRESS_PARTS = _words("""
    apt apartment suite unit flat studio floor box po bis ter cedex bp appt batiment etage piso puerta apto izq dcha
    bajo
""")

MONTHS = _words("""
    january february march april may june july august september october november december
    jan feb mar apr jun jul aug sep sept oct nov dec
    janvier fevrier mars avril mai juin juillet aout septembre octobre novembre decembre janv fev fevr avr juil
    enero febrero marzo abril mayo junio julio agosto septiembre setiembre octubre noviembre diciembre ene abr ago dic
""")

UNITS = _words("""
    mm cm m um nm km in g mg mcg ug μg ng pg kg lb lbs l dl ml ul μl fl cc mol mmol umol μmol nmol pmol meq iu ui u miu
    mui mu ku hz khz mhz db fps bpm lpm rpm kv kvp kev ma mas gy mgy cgy msv mbq mci hu uh t ms s sec min h hr hrs mmhg
    kpa units unites unidades cells copies x y yr yrs years ans anos w wk weeks d days jours dias months mois meses
    semaines semanas mlu mul
""")
YEARS = _words("y yr yrs years ans anos")

# What a field's label says that its value is.
NAME_LABELS = _words("""
    name names surname forename forenames patient pt pat pn physician clinician consultant doctor gp surgeon radiologist
    pathologist sonographer radiographer technologist tech operator op referrer referring attending provider author
    signed signature by ref kin relative contact guardian mother father spouse from to attn re cc
    hospital institution institucion facility site clinic practice
    nom prenom prenoms patiente medecin praticien prescripteur radiologue biologiste operateur manipulateur par
    destinataire proche etablissement hopital
    nombre apellido apellidos paciente medico medica facultativo solicitante radiologo operador tecnico firmado firma
    fdo por centro familiar
""")
ADDRESS_LABELS = _words("""
    address addr city town residence birthplace adresse domicile ville direccion domicilio ciudad localidad poblacion
""")
# After one of these, any word is a name.
PERSON_LABELS = _words("name surname forename nom prenom nombre apellido apellidos")
# At the start of a line and before a capital, these are labels even with no colon.
SELDOM_IN_PROSE = PERSON_LABELS | _words("institution institucion etablissement physician operator sonographer")
SIGNATURE_LABELS = _words("signature firma")
PLACE_LABELS = _words("hospital institution facility etablissement hopital centro institucion")
NUMBER_LABELS = _words("""
    mrn id ids pid patid ptid urn nhs ssn sin accession acc acct account chart record case policy member insurance
    licence license sn serial vin plate vehicle plan udi uid identifier ip url mail
    dob born birth date tel telephone phone mobile cell fax email postcode zip
    ipp nir nss ins nda dossier sejour secu compte permis vehicule immatriculation courriel ddn ne nee naissance
    cuenta licencia poliza vehiculo matricula correo
    historia nhc dni nie nif cip curp nuss expediente episodio fecha nacimiento nac telefono tfno tlf movil
""")
# These name a number only if one follows.
MAYBE_NUMBER_LABELS = _words("exam study examen estudio order visit encounter specimen device station")
# Words that go with the above to make a longer label, and the labels of values that are kept.
LABEL_FILLERS = _words("""
    no nr num number numero n full first last given family maiden next home ref reference national social security
    sex age gender sexe sexo edad page pagina pag hoja
""")

LABELS = NAME_LABELS | ADDRESS_LABELS | NUMBER_LABELS | LABEL_FILLERS
SEXES = _words("M F H")
# DICOM has these in English only.
SIDES = _words("droit droite droits droites gauche gauches derecha derecho derechos izquierda")

# Abbreviations on the screens of scanners and in reports, which a list of word frequencies can't tell from names.
ABBREVIATIONS = _words("""
    ap pa lat obl ax cor sag tra trv trans long sup inf ant post med prox mid dist lt rt bil bilat dec decub pron
    cc mlo lao rao lpo rpo ruq luq rlq llq abd ob gyn msk vasc card echo uro neuro ortho endo thy der izq
    ct cta mr mri mra us cr dx xr mg pet spect nm dsa cxr kub tc irm tdm tac rm rmn rx eco ecg ekg eeg emg
    mi ti tis tib tic fr gn dr dyn pwr prf wf sv thi res pen gen map pers freq harm tgc pw cw cf cfm pdi tdi cine zoom
    fov dfov sfov ww wl wc se im img ex acq loc pos thk sl sp tr te fa nex nsa etl bw mip mpr roi std sd avg max min
    stir flair dwi adc tse fse gre epi tof gad ctdi ctdivol dlp dap sid ei di aec exp mag tilt iso recon
    bpd hc ac fl crl ofd efw afi ga edd lmp fhr nt psv edv esv ef ri pi vel vol diam circ
    lv rv la ra ao av mv tv ivc svc ica eca cca cfa sfa lad rca cbd gb
    bp hr rr bmi imc ta fc spo sat temp wt ht hb hgb hct hto wbc rbc plt mcv mch mchc rdw mpv vgm tcmh ccmh vcm hcm
    hbalc esr crp pcr vs vsg inr aptt alt ast alp alat asat got gpt ggt ldh bun egfr gfr dfg tsh psa hdl ldl bnp cea afp
    na cl ca fe ph neg nad copd epoc bpco hta dm uti dvt icu uci er ed iv po sc od bd bid tid qid tds qds prn
    he hes pas ihc ffpe pap gms afb ki her cd ck birads rads tnm nyha ecog asa covid hiv vih
""")
# The word before one of these is an eponym, and so is the word after one and "de".
EPONYM_HEADS = _words("""
    disease syndrome sign test score scale grade stage class classification criteria index fracture cyst palsy ulcer
    lymphoma sarcoma tumour tumor thyroiditis oesophagus esophagus catheter tube line lines stain trichrome view angle
    method procedure manoeuvre maneuver reflex monitor thickness level
    maladie signe echelle stade kyste sonde coloration lymphome methode indice thyroidite
    enfermedad sindrome signo escala estadio quiste sonda tincion linfoma metodo prueba tiroiditis fractura
""")
