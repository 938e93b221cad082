"""What the analyser knows about English beyond its stemmer. Text in other languages needs none of it."""

import re

# Indexed like any word, but left out of a query that has other words.
STOP_WORDS = frozenset(
    """
    a an the this that these those some any each every all both either neither such other another
    i me my mine myself we us our ours ourselves you your yours yourself yourselves
    he him his himself she her hers herself it its itself they them their theirs themselves
    what which who whom whose when where why how whether
    am is are was were be been being have has had having do does did doing done
    will would shall should can could might must ought
    i'm i've i'd i'll we're we've we'd we'll you're you've you'd you'll he'd he'll she'd she'll
    they're they've they'd they'll isn't aren't wasn't weren't hasn't haven't hadn't don't doesn't didn't
    won't wouldn't shouldn't can't cannot couldn't
    and or but nor so if then than because as while until although though
    of at by for with about against between among into onto through during before after above below
    to from up down in out on off over under upon within without toward towards
    again once here there not no only very too also just ever yet more most much many
    """.split()  # noqa: SIM905
)

# Forms that no suffix rule reaches. Those that are also common as another word (left, saw, rose, bit) are absent.
_IRREGULAR = """
    arise arose arisen, awake awoke awoken, beat beaten, become became, begin began begun, bend bent, bite bitten,
    bleed bled, blow blew blown, break broke broken, breed bred, bring brought, build built, burn burnt, buy bought,
    catch caught, choose chose chosen, come came, creep crept, deal dealt, dig dug, draw drew drawn, dream dreamt,
    drink drank drunk, drive drove driven, eat ate eaten, fall fell fallen, feed fed, feel felt, fight fought,
    find found, flee fled, fly flew flown, forbid forbade forbidden, forget forgot forgotten,
    forgive forgave forgiven, freeze froze frozen, get got gotten, give gave given, go went gone goes,
    grow grew grown, hang hung, hear heard, hide hid hidden, hold held, keep kept, know knew known, lead led,
    learn learnt, lend lent, lose lost, make made, mean meant, meet met, overcome overcame, pay paid,
    ride rode ridden, ring rang rung, rise risen, run ran, say said, see seen, seek sought, sell sold, send sent,
    shake shook shaken, shine shone, show shown, shrink shrank shrunk, sing sang sung, sink sank sunk, sit sat,
    sleep slept, slide slid, speak spoke spoken, spend spent, spin spun, stand stood, steal stole stolen,
    stick stuck, strike struck, swear swore sworn, sweep swept, swim swam swum, swing swung, take took taken,
    teach taught, tear tore torn, tell told, think thought, throw threw thrown, understand understood,
    undergo underwent undergone, wake woke woken, wear wore worn, weep wept, win won, withdraw withdrew withdrawn,
    write wrote written,
    child children, man men, woman women, foot feet, tooth teeth, mouse mice, goose geese, wife wives,
    knife knives, shelf shelves, wolf wolves, half halves, loaf loaves
"""
BASE_FORMS = {form: base for base, *forms in map(str.split, _IRREGULAR.split(",")) for form in forms}

# A question that opens like this asks for a time, and an entry that holds one of TIME_WORDS may give it.
TIME_QUESTIONS = ("when ", "how long ", "since when ", "what year ", "what date ", "what day ", "what time ")
TIME_WORDS = frozenset(
    """
    yesterday today tonight tomorrow ago last next recently since
    week weeks weekend weekends month months year years
    monday tuesday wednesday thursday friday saturday sunday
    january february march april june july august september october november december
    """.split()  # noqa: SIM905
)

# The letters before each ending spare hour, tour, rise and exercise.
_BRITISH_OUR = re.compile(r"(?<=[a-z]{3})our(?=(?:s|ed|ing|ites?|abl[ey]|ful|hoods?|ly|al)?$)")
_BRITISH_ISE = re.compile(r"(?:(?<=[a-z]{2}[aeiou][glmnrt]i)|(?<=gni)|(?<=aly))s(?=(?:e[dsr]?|ers|ing|ations?)$)")


def american(word: str) -> str:
    """Spell colour and organise as the stemmer expects them."""
    return _BRITISH_ISE.sub("z", _BRITISH_OUR.sub("or", word))
