"""The few words that the checks know."""

from collections.abc import Sequence

from ...catalog.words import stems_of, words_of

NUMBER_WORDS = {
    word: number
    for numbers, words in (
        (range(13), "zero one two three four five six seven eight nine ten eleven twelve"),
        (range(13, 20), "thirteen fourteen fifteen sixteen seventeen eighteen nineteen"),
        (range(20, 100, 10), "twenty thirty forty fifty sixty seventy eighty ninety"),
        ((1, 2, 2, 12, 100, 1000, 2000), "single couple pair dozen hundred thousand century"),
    )
    for number, word in zip(numbers, words.split(), strict=True)
}
PLACES: Sequence[str] = "first second third fourth fifth sixth seventh eighth ninth tenth".split()
_ENGLISH = frozenset(
    """
    i the and or but of for with from to is it that this those what which how any some something
    you your my like want need under over than not please more have only one noun nouns thanks
    before after now show give good great new old about without between since by on at are do have
    looking get can would should cheap cheaper other else instead just too please best hello
    """.split()
)
_FOREIGN = frozenset(
    """
    un una uno unos unas une des du les el los las del della degli dei di che que qui por para pour
    avec sans con sin senza sem com uma um nao pas je est das der die den dem ein eine einen etwas
    ich und oder nicht kein keine mit ohne von fur unter een het ik geen niet voor met zoek algo
    quiero busco hola gracias merci bonjour danke grazie ciao obrigado obrigada mas menos moins
    """.split()
)
# These start a sentence with a capital, and are no part of the name that follows.
OPENERS = frozenset(
    """
    seen saw read bought got love like hate enjoy try show find suggest recommend compare is was
    are does did do has have any both just only no not if and but or after before since from by
    about more something anything maybe also except besides between which what some good best
    cheap need want
    """.split()
)
# A term of these alone asks for nothing that an item could have.
FILLER = frozenset(
    stems_of(
        """
        a an the some any something anything one thing stuff for to of me my please later now today
        tonight next good great nice decent best popular recommendation suggestion other another
        different else company brand maker similar closest
        """
    )
)
# A message of these and catalog values avoids nothing.
NEUTRAL = frozenset(
    stems_of(
        """
        i id im am is are there do you have got want need like would looking show find give get
        suggest recommend by from with in and or made under below over dollars after before since
        between more than recent later newer older earlier up at most released
        """
    )
)
# A term of these only gives the reason for a limit, as in "too old, after 2010 please".
VAGUE = frozenset(
    stems_of("not nothing too so over my old new recent cheap expensive pricey budget broke")
)


def looks_foreign(text: str) -> bool:
    """For a text without its names. Small words tell, and so does their absence.

    >>> [looks_foreign(text) for text in ("un film do amor", "a film to die for", "你好")]
    [True, False, True]
    """
    words = words_of(text)
    english = sum(word in _ENGLISH for word in words)
    foreign = sum(word in _FOREIGN or not word.isascii() for word in words)
    return foreign >= english if foreign else not english and len(words) >= 3
