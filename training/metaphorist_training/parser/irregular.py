"""English inflections that no rule gives, many of them too rare for a treebank to hold.

Each entry is a lemma and then its forms.
"""

_VERBS = """
arise arose arisen, awake awoke awoken, bathe bathed bathing, bear bore borne, beat beaten,
become became, befall befell befallen, beget begot begotten, begin began begun, behold beheld,
bend bent, beseech besought, bid bade bidden, bind bound, bite bit bitten, bleed bled,
blow blew blown, break broke broken, breed bred, bring brought, build built, burn burnt,
buy bought, catch caught, choose chose chosen, cleave cleft cloven, cling clung, come came,
creep crept, deal dealt, die dying, dig dug, dive dove, draw drew drawn, dream dreamt,
drink drank drunk, drive drove driven, dwell dwelt, eat ate eaten, fall fell fallen, feed fed,
feel felt, fight fought, find found, flee fled, fling flung, fly flew flown,
forbid forbade forbidden, foresee foresaw foreseen, foretell foretold, forget forgot forgotten,
forgive forgave forgiven, forgo forwent forgone, forsake forsook forsaken, freeze froze frozen,
frolic frolicked frolicking, give gave given, grind ground, grow grew grown, hang hung, hear heard,
hew hewn, hide hid hidden, hold held, inbreed inbred, keep kept, kneel knelt, know knew known,
lay laid, lead led, lean leant, leap leapt, learn learnt, leave left, lend lent,
lie lay lain lying, light lit, lose lost, make made, mean meant, meet met,
mimic mimicked mimicking, mislead misled, mistake mistook mistaken, misunderstand misunderstood,
mow mown, outdo outdid outdone, outgrow outgrew outgrown, outrun outran, outshine outshone,
overcome overcame, overdo overdid overdone, overhang overhung, overhear overheard,
override overrode overridden, overrun overran, oversee oversaw overseen, overshoot overshot,
overtake overtook overtaken, overthrow overthrew overthrown, panic panicked panicking,
partake partook partaken, pay paid, plead pled, prove proven, rebuild rebuilt, redo redid redone,
redraw redrew redrawn, remake remade, repay repaid, retake retook retaken, retell retold,
rethink rethought, rewrite rewrote rewritten, ride rode ridden, ring rang rung, rise rose risen,
run ran, see saw seen, seek sought, sell sold, send sent, sew sewn, shake shook shaken,
shear shorn, shine shone, shoot shot, show shown, shrink shrank shrunk, sing sang sung,
sink sank sunk, sit sat, slay slew slain, sleep slept, slide slid, sling slung, slink slunk,
smell smelt, smite smote smitten, sneak snuck, sow sown, speak spoke spoken, speed sped,
spell spelt, spend spent, spill spilt, spin spun, spit spat, spoil spoilt, spring sprang sprung,
stand stood, steal stole stolen, stick stuck, sting stung, stink stank stunk, strew strewn,
stride strode, strike struck stricken, string strung, strive strove striven, swear swore sworn,
sweep swept, swell swollen, swim swam swum, swing swung, take took taken, teach taught,
tear tore torn, tell told, think thought, throw threw thrown, tie tying,
traffic trafficked trafficking, tread trod trodden, undergo underwent undergone,
underlie underlay underlain underlying, understand understood, undertake undertook undertaken,
underwrite underwrote underwritten, undo undid undone, unwind unwound, uphold upheld, vie vying,
wake woke woken, wear wore worn, weave wove woven, weep wept, win won, wind wound,
withdraw withdrew withdrawn, withhold withheld, withstand withstood, wring wrung,
write wrote written
"""
_NOUNS = """
alga algae, alumnus alumni, analysis analyses, antenna antennae, appendix appendices, axis axes,
bacterium bacteria, cactus cacti, calf calves, child children, corpus corpora, crisis crises,
criterion criteria, curriculum curricula, diagnosis diagnoses, elf elves, emphasis emphases,
foot feet, formula formulae, fungus fungi, genus genera, goose geese, half halves, hoof hooves,
hypothesis hypotheses, index indices, knife knives, larva larvae, leaf leaves, life lives,
loaf loaves, locus loci, louse lice, matrix matrices, millennium millennia, mouse mice,
nucleus nuclei, oasis oases, ox oxen, parenthesis parentheses, penny pence, phenomenon phenomena,
radius radii, scarf scarves, self selves, sheaf sheaves, shelf shelves, spectrum spectra,
stimulus stimuli, stratum strata, supply supplies, thesis theses, thief thieves, tooth teeth,
vertex vertices, wife wives, wolf wolves
"""
# Forms above that are also verbs in their own right.
REGULAR_HOMOGRAPHS = frozenset(
    {"bore", "bound", "fell", "found", "ground", "lay", "saw", "smelt", "wound"}
)


def irregular_forms() -> dict[str, dict[str, str]]:
    """Per tag, each form's lemma."""
    return {
        tag: {form: lemma for lemma, *forms in map(str.split, text.split(",")) for form in forms}
        for tag, text in (("VERB", _VERBS), ("NOUN", _NOUNS))
    }
