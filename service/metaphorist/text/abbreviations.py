"""Words whose full stop belongs to them. A lower-case entry matches in any letter case."""


def _spellings(entries: str) -> frozenset[str]:
    return frozenset(
        spelling for entry in entries.split() for spelling in (entry, entry.title(), entry.upper())
    )


# A name follows: these never end a sentence.
TITLES = _spellings(
    "mr mrs ms dr prof rev hon gen gov sen capt lt col sgt messrs st mt vs v cf viz "
    "Mx Drs Profs Rep Reps Sens Govs Pres Amb Atty Supt Insp Det Adm Maj Brig Cmdr Cdr Lieut Cpl "
    "Pvt Pte Spc Fr Msgr Revd Rt Mme Mlle Ste Cllr Asst"
)
# These end a sentence only before a word that begins one, such as "The".
SHORTENED = _spellings(
    "etc al inc ltd co corp jr sr bros dept ave blvd approx ibid Ph.D esp resp incl govt "
    "Esq Rd Ft Univ Inst Assn Assoc Natl Intl Cong Sess Stat Supp Cir Ct Pub "
    "Ala Ariz Calif Colo Conn Fla Ga Kan Ky Md Mich Minn Mont Neb Nev Okla Tenn Va Vt Wis Wyo "
    "Acad Biochem Biol Chem Clin Econ Educ Environ Exp Geophys Int Lett Ling Med Mol Phys Proc "
    "Psychol Res Sci Soc"
)
# These are abbreviations before a label or a number: "Fig. S2", "Vol. IV", "Eq. (3)".
BEFORE_LABEL = _spellings(
    "fig figs vol vols ch chap chs eq eqs eqn pp para paras pt suppl App Sec Sect Tab Ex Art Bk"
)
# These are abbreviations before a number: "No. 10", "Sept. 11", "Phil. 4:8".
BEFORE_NUMBER = BEFORE_LABEL | _spellings(
    "no nos p sec art ref refs ca c ed edn op ext tel est "
    "jan feb mar apr jun jul aug sep sept oct nov dec "
    "Exod Lev Num Deut Josh Judg Sam Kgs Chr Chron Neh Esth Ps Pss Psa Prov Eccl Eccles Isa Jer "
    "Lam Ezek Dan Hos Obad Mic Nah Hab Zeph Hag Zech Mal Matt Mk Lk Jn Rom Cor Gal Eph Phil Thess "
    "Tim Tit Philem Heb Jas Pet"
)


def is_abbreviation(word: str) -> bool:
    """Whether the word, given without its full stop, is one anywhere."""
    return word in TITLES or word in SHORTENED or word in BEFORE_NUMBER
