"""Words on scanners' screens and slides' labels that look like a person's name, and are nobody's. All are folded."""

_MAKERS_AND_MODELS = """
achieva acuson aera affiniti agfa aloka alpinion antares aperio aplio aquilion arietta artis avanto aviso azurion bruker
carestream cios epiq esaote espree fujifilm galan gehc hamamatsu healthineers hologic ingenia intera konica logiq lorad
magnetom mammomat medison mindray minolta mobilett mylab nemio optima orian planmeca prisma prosound resona samsung
sapien sectra selenia senographe sequoia shimadzu signa sirona skyra somatom sonata sonoace sonoline sonosite storz
symbia terason topcon varian venue verio versana vinno vivid voluson xario ysio zonare demo prep
"""
# Of measurements, views, stains and diseases. Of two, the one that is the rarer name.
_EPONYMS = """
agatston barr sternberg chiari dandy doppler ganz giemsa gieson grashey hadlock hounsfield jeanty judet kellgren
neelsen nyquist sachs salter schlatter sunrise teichholz tesla valsalva aureus pylori
"""
_OTHER_LANGUAGES = """
links linke linker rechts rechte rechter leber niere milz herz lunge mamma liegend stehend nativ
destra destro sinistra sinistro fegato milza direita direito esquerda esquerdo figado lever nier
dexter sinister vena vene arteria porta cava
"""
NOBODYS_WORDS = frozenset(f"{_MAKERS_AND_MODELS} {_EPONYMS} {_OTHER_LANGUAGES}".split())
