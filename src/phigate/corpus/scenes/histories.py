"""Five invented clinical histories in each language, in the same order, with numbers as in `phrases`."""

from typing import NamedTuple

from phigate.corpus.locales import Words, listed


class History(NamedTuple):
    department: str
    reason: str
    history: Words
    findings: Words
    impression: str
    plan: Words
    # A drug's name and its usual doses, with semicolons between.
    drugs: Words


def _histories(text: str) -> tuple[History, ...]:
    """Read blocks of seven lines, one for each field. Bars divide a field's sentences."""
    blocks = ([line.strip() for line in block.strip().splitlines()] for block in text.split("\n\n"))
    return tuple(
        History(department, reason, listed(history), listed(findings), impression, listed(plan), listed(drugs))
        for department, reason, history, findings, impression, plan, drugs in (_unwrapped(block) for block in blocks)
    )


def _unwrapped(lines: list[str]) -> list[str]:
    """Join each line that starts with a bar to the one before."""
    return "\n".join(lines).replace("\n|", "|").splitlines()


_ENGLISH = """
Cardiology
Chest pain on exertion
There is a <2-9> month history of chest tightness on climbing stairs, which settles with rest.
|Risk factors include hypertension and raised cholesterol.|There has been no syncope or ankle swelling.
The left ventricle is not dilated and the ejection fraction is <48-65>%.|There is mild mitral regurgitation.
|The aortic root measures <28-38> mm.|No pericardial effusion is seen.
Stable angina with preserved ventricular function.
Arrange a coronary angiogram within <3-8> weeks.|Increase the beta blocker if the pulse allows.
|Check the lipid profile and renal function before the next visit.
Aspirin;75 mg;81 mg|Bisoprolol;2.5 mg;5 mg|Atorvastatin;40 mg;80 mg|Ramipril;2.5 mg;10 mg|Digoxin;125 mcg

Respiratory Medicine
Persistent cough and breathlessness
The cough has been productive for <2-6> weeks, with fever at night and no weight loss.
|The patient stopped smoking <3-20> years ago.|Exercise tolerance is limited to one flight of stairs.
There is patchy consolidation in the right lower lobe.|The heart size is normal.
|A <3-7> mm nodule in the left upper lobe is unchanged.|No pleural effusion or pneumothorax is seen.
Right lower lobe pneumonia on a background of mild emphysema.
Complete <5-10> days of antibiotics.|Repeat the chest radiograph in 6 weeks to confirm resolution.
|Inhaler technique was checked and spirometry has been requested.
Amoxicillin;500 mg;1.0 g|Prednisone;20 mg;40 mg|Doxycycline;100 mg|Montelukast;10 mg|Omeprazole;20 mg

Endocrinology
Type 2 diabetes and thyroid nodule
Diabetes was diagnosed <3-18> years ago and the latest HbA1c is <6.8-9.9>%.
|There have been no episodes of hypoglycemia.|Sensation in both feet is intact.
The thyroid is mildly enlarged, with normal vascularity.|A solid nodule in the right lobe measures <6-18> mm.
|There are no calcifications.|The cervical lymph nodes appear normal.
Benign appearing thyroid nodule. Glucose control is above target.
Increase the dose of metformin gradually.|Repeat the thyroid ultrasound in <6-12> months.
|Annual retinal screening and dietary advice have been arranged.
Metformin;500 mg;1.0 g|Levothyroxine;50 mcg;75 mcg|Glimepiride;1.0 mg;2 mg|Lisinopril;10 mg|Sitagliptin;100 mg

Orthopedic Surgery
Right knee pain
The pain has worsened over <6-24> months and now disturbs sleep.|There was no injury and the knee does not lock.
|Flexion is limited to <90-120> degrees, with a small effusion.
The medial joint space is narrowed to <1.0-3.0> mm.|There are marginal osteophytes and subchondral sclerosis.
|Alignment is in mild varus.|No fracture is seen.
Moderate osteoarthritis of the medial compartment.
Continue physiotherapy for <6-12> weeks.|Offer a steroid injection if the pain persists.
|We discussed the risks and benefits of total knee replacement.
Naproxen;250 mg;500 mg|Acetaminophen;500 mg;1.0 g|Pantoprazole;40 mg|Tramadol;50 mg|Vitamin D;25 mcg

Gastroenterology
Upper abdominal pain after meals
There have been <2-6> attacks of colicky pain with nausea, each lasting a few hours.
|There is no jaundice or change in bowel habit.|The abdomen is soft, with mild tenderness on the right.
The gallbladder contains several stones, the largest <6-19> mm.|The common bile duct measures <3.0-6.0> mm.
|The liver shows mild fatty change.|Both kidneys and the spleen are normal.
Gallstones without evidence of acute cholecystitis.
Refer for laparoscopic cholecystectomy.|Follow a low fat diet until surgery.
|Repeat the liver function tests in <2-6> weeks.
Omeprazole;20 mg;40 mg|Ondansetron;4 mg;8 mg|Ibuprofen;400 mg|Ursodiol;300 mg|Folic acid;400 mcg;1.0 mg
"""
_FRENCH = """
Service de cardiologie
Douleur thoracique à l'effort
Une oppression thoracique survient depuis <2-9> mois à la montée des escaliers et cède au repos.
|On note une hypertension et une hypercholestérolémie.|Il n'y a ni syncope ni œdème des chevilles.
Le ventricule gauche n'est pas dilaté et la fraction d'éjection est de <48-65> %.|Il existe une fuite mitrale minime.
|La racine aortique mesure <28-38> mm.|Absence d'épanchement péricardique.
Angor stable avec fonction ventriculaire conservée.
Prévoir une coronarographie dans les <3-8> semaines.|Augmenter le bêtabloquant selon la fréquence cardiaque.
|Contrôler le bilan lipidique et la fonction rénale.
Aspirine;75 mg;100 mg|Bisoprolol;2,5 mg;5 mg|Atorvastatine;40 mg;80 mg|Ramipril;2,5 mg;10 mg|Digoxine;125 mcg

Service de pneumologie
Toux persistante et dyspnée
La toux est productive depuis <2-6> semaines, avec une fièvre nocturne, sans amaigrissement.
|Le tabagisme est sevré depuis <3-20> ans.|La dyspnée apparaît dès le premier étage.
Il existe une condensation du lobe inférieur droit.|La silhouette cardiaque est normale.
|Un nodule de <3-7> mm du lobe supérieur gauche est stable.|Absence d'épanchement pleural et de pneumothorax.
Pneumopathie du lobe inférieur droit sur emphysème modéré.
Poursuivre les antibiotiques pendant <5-10> jours.|Refaire une radiographie du thorax dans 6 semaines.
|La technique d'inhalation a été vérifiée et une spirométrie est demandée.
Amoxicilline;500 mg;1,0 g|Prednisolone;20 mg;40 mg|Doxycycline;100 mg|Montélukast;10 mg|Oméprazole;20 mg

Service d'endocrinologie
Diabète de type 2 et nodule thyroïdien
Le diabète est connu depuis <3-18> ans et la dernière HbA1c est à <6.8-9.9> %.
|Aucune hypoglycémie n'est rapportée.|La sensibilité des pieds est conservée.
La thyroïde est un peu augmentée de volume.|Un nodule solide du lobe droit mesure <6-18> mm.
|Il n'y a pas de calcification.|Les ganglions cervicaux sont d'aspect normal.
Nodule thyroïdien d'aspect bénin. Diabète insuffisamment équilibré.
Augmenter progressivement la metformine.|Refaire une échographie dans <6-12> mois.
|Un fond d'œil et une consultation diététique sont prévus.
Metformine;500 mg;1,0 g|Lévothyroxine;50 mcg;75 mcg|Glimépiride;1,0 mg;2 mg|Lisinopril;10 mg|Sitagliptine;100 mg

Chirurgie orthopédique
Douleur du genou droit
La douleur s'aggrave depuis <6-24> mois et perturbe le sommeil.|Il n'y a eu ni traumatisme ni blocage.
|La flexion est limitée à <90-120> degrés, avec un épanchement modéré.
L'interligne interne est pincé à <1.0-3.0> mm.|On note des ostéophytes et une condensation de l'os.
|Il existe un léger varus.|Aucune fracture n'est visible.
Arthrose modérée du compartiment interne.
Poursuivre la kinésithérapie pendant <6-12> semaines.|Proposer une infiltration si la douleur persiste.
|Les risques et les bénéfices d'une prothèse totale ont été expliqués.
Naproxène;250 mg;500 mg|Paracétamol;500 mg;1,0 g|Pantoprazole;40 mg|Tramadol;50 mg|Vitamine D;25 mcg

Service de gastro-entérologie
Douleurs abdominales après les repas
On compte <2-6> crises douloureuses avec nausées, de quelques heures chacune.
|Il n'y a ni ictère ni trouble du transit.|L'abdomen est souple, un peu sensible à droite.
La vésicule contient plusieurs calculs, dont un de <6-19> mm.|La voie biliaire principale mesure <3.0-6.0> mm.
|Le foie présente une stéatose légère.|Les reins et la rate sont normaux.
Lithiase vésiculaire sans signe de cholécystite aiguë.
Prévoir une cholécystectomie par cœlioscopie.|Suivre un régime pauvre en graisses.
|Contrôler le bilan hépatique dans <2-6> semaines.
Oméprazole;20 mg;40 mg|Ondansétron;4 mg;8 mg|Ibuprofène;400 mg|Phloroglucinol;80 mg|Acide folique;400 mcg;5 mg
"""
_SPANISH = """
Servicio de Cardiología
Dolor torácico de esfuerzo
Refiere opresión torácica desde hace <2-9> meses al subir escaleras, que cede con el reposo.
|Tiene hipertensión arterial y colesterol elevado.|No ha presentado síncope ni edemas.
El ventrículo izquierdo no está dilatado y la fracción de eyección es del <48-65> %.|Hay insuficiencia mitral leve.
|La raíz aórtica mide <28-38> mm.|No se observa derrame pericárdico.
Angina estable con función ventricular conservada.
Solicitar una coronariografía en <3-8> semanas.|Aumentar el betabloqueante según la frecuencia cardíaca.
|Controlar el perfil lipídico y la función renal.
Aspirina;75 mg;100 mg|Bisoprolol;2,5 mg;5 mg|Atorvastatina;40 mg;80 mg|Ramipril;2,5 mg;10 mg|Digoxina;125 mcg

Servicio de Neumología
Tos persistente y disnea
Presenta tos productiva desde hace <2-6> semanas, con fiebre nocturna y sin pérdida de peso.
|Dejó de fumar hace <3-20> años.|La disnea aparece al subir un piso.
Se observa una consolidación en el lóbulo inferior derecho.|La silueta cardíaca es normal.
|Un nódulo de <3-7> mm en el lóbulo superior izquierdo no ha cambiado.|No hay derrame pleural ni neumotórax.
Neumonía del lóbulo inferior derecho con enfisema leve.
Completar <5-10> días de antibiótico.|Repetir la radiografía de tórax en 6 semanas.
|Se revisa la técnica de inhalación y se solicita una espirometría.
Amoxicilina;500 mg;1,0 g|Prednisona;20 mg;40 mg|Doxiciclina;100 mg|Montelukast;10 mg|Omeprazol;20 mg

Servicio de Endocrinología
Diabetes tipo 2 y nódulo tiroideo
La diabetes se diagnosticó hace <3-18> años y la última HbA1c es del <6.8-9.9> %.
|No ha tenido hipoglucemias.|La sensibilidad de ambos pies está conservada.
La glándula tiroides está algo aumentada de tamaño.|Un nódulo sólido del lóbulo derecho mide <6-18> mm.
|No hay calcificaciones.|Los ganglios cervicales son de aspecto normal.
Nódulo tiroideo de aspecto benigno. Control glucémico insuficiente.
Aumentar la metformina de forma gradual.|Repetir la ecografía en <6-12> meses.
|Se solicita fondo de ojo y consejo dietético.
Metformina;500 mg;1,0 g|Levotiroxina;50 mcg;75 mcg|Glimepirida;1,0 mg;2 mg|Enalapril;10 mg|Sitagliptina;100 mg

Servicio de Traumatología
Dolor de rodilla derecha
El dolor ha empeorado en los últimos <6-24> meses y ya interrumpe el sueño.|No hubo traumatismo ni bloqueos.
|La flexión está limitada a <90-120> grados, con derrame leve.
El espacio articular interno está reducido a <1.0-3.0> mm.|Hay osteofitos marginales y esclerosis subcondral.
|Existe un varo leve.|No se observan fracturas.
Artrosis moderada del compartimento interno.
Continuar la fisioterapia durante <6-12> semanas.|Ofrecer una infiltración si el dolor persiste.
|Se explican los riesgos y beneficios de una prótesis total.
Naproxeno;250 mg;500 mg|Paracetamol;500 mg;1,0 g|Pantoprazol;40 mg|Tramadol;50 mg|Vitamina D;25 mcg

Servicio de Aparato Digestivo
Dolor abdominal tras las comidas
Ha tenido <2-6> episodios de dolor cólico con náuseas, de varias horas de duración.
|No hay ictericia ni cambios del ritmo intestinal.|El abdomen es blando, con dolor leve en el lado derecho.
La vesícula contiene varios cálculos, el mayor de <6-19> mm.|El colédoco mide <3.0-6.0> mm.
|El hígado muestra esteatosis leve.|Los riñones y el bazo son normales.
Colelitiasis sin signos de colecistitis aguda.
Derivar para colecistectomía laparoscópica.|Seguir una dieta baja en grasas.
|Repetir las pruebas hepáticas en <2-6> semanas.
Omeprazol;20 mg;40 mg|Ondansetrón;4 mg;8 mg|Ibuprofeno;400 mg|Metamizol;575 mg|Ácido fólico;400 mcg;5 mg
"""
HISTORIES = {"en": _histories(_ENGLISH), "es": _histories(_SPANISH), "fr": _histories(_FRENCH)}
