"""ARPAbet, as in CMUdict and in most English TextGrids, in the IPA that we get from espeak-ng."""

from collections.abc import Sequence

_PAIRS = """
    AA ɑː  AE æ   AH ʌ   AH0 ə  AO ɔː  AW aʊ  AX ə   AXR ɚ  AY aɪ  EH ɛ   ER ɜː  ER0 ɚ  EY eɪ
    IH ɪ   IX ɪ   IY iː  OW oʊ  OY ɔɪ  UH ʊ   UW uː  B b    CH tʃ  D d    DH ð   DX ɾ   F f
    G ɡ    HH h   JH dʒ  K k    L l    M m    N n    NG ŋ   P p    R ɹ    S s    SH ʃ   T t
    TH θ   V v    W w    Y j    Z z    ZH ʒ   EL l   EM m   EN n
""".split()  # noqa: SIM905
IPA = dict(zip(_PAIRS[::2], _PAIRS[1::2], strict=True))


def is_arpabet(labels: Sequence[str]) -> bool:
    """Whether labels are ARPAbet. Lone small letters are not enough: they are IPA too."""
    known = [label for label in labels if label.upper().rstrip("012") in IPA]
    return len(known) >= 0.8 * len(labels) and any(len(k) > 1 or k.isupper() for k in known)


def to_ipa(label: str) -> str:
    """The label itself if it is not ARPAbet."""
    return IPA.get(label.upper()) or IPA.get(label.upper().rstrip("012"), label)
