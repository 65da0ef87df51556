"""ARPAbet, as in CMUdict and TIMIT, to and from IPA."""

from collections.abc import Collection

from pipeline.corpus import ipa


def _table(pairs: str) -> dict[str, str]:
    cells = pairs.split()
    return dict(zip(cells[::2], cells[1::2], strict=True))


CMUDICT = _table("""
    AA ɑː  AE æ   AH ʌ   AH0 ə  AO ɔː  AW aʊ  AY aɪ  EH ɛ   ER ɜː  ER0 ɚ  EY eɪ  IH ɪ   IY iː
    OW oʊ  OY ɔɪ  UH ʊ   UW uː  B b    CH tʃ  D d    DH ð   F f    G ɡ    HH h   JH dʒ  K k
    L l    M m    N n    NG ŋ   P p    R ɹ    S s    SH ʃ   T t    TH θ   V v    W w    Y j
    Z z    ZH ʒ
""")
_TIMIT = _table("""
    AX ə   AX-H ə  AXR ɚ  IX ɪ   UX uː  DX ɾ   NX n   Q ʔ    HV h   EL l   EM m   EN n   ENG ŋ
    BCL b̚  DCL d̚   GCL ɡ̚  PCL p̚  TCL t̚  KCL k̚  WH w
""")
_IPA = CMUDICT | _TIMIT
# Sounds of other accents and narrower transcriptions, by their nearest code.
_CODES = {phone: code.rstrip("0") for code, phone in CMUDICT.items()} | _table("""
    ɑ AA  ɒ AA  a AE  ɐ AH  ɔ AO  o OW  əʊ OW  e EY  eə EH  ɜ ER  ɝ ER  i IY  iə IH  ɨ IH  u UW
    ʉ UW  ɾ T   ʔ T   ʈ T   ɖ D   c K   x K    ɟ G   ç HH   ɲ N   ɱ M   ɫ L   ɬ L    ʎ L   r R
    ʋ V   ʍ W
""")
_TIMIT_CODES = {"ə": "ax", "ɚ": "axr", "ɾ": "dx"}
_MARKS = {str(stress): mark for mark, stress in ipa.STRESS_MARKS.items()}


def is_code(label: str) -> bool:
    return label.upper().rstrip("012") in _IPA


def has_stress_digit(label: str) -> bool:
    return label.endswith(("0", "1", "2")) and ipa.is_vowel(_IPA.get(label[:-1].upper(), ""))


def is_arpabet(labels: Collection[str]) -> bool:
    """Single letters are not enough, as they are IPA or SAMPA too; nor is mixed case."""
    if any(map(has_stress_digit, labels)):
        return True
    codes = list(filter(is_code, labels))
    letters = "".join(codes)
    has_one_case = letters.isupper() or letters.islower()
    return len(codes) >= 0.8 * len(labels) and len(letters) > len(codes) and has_one_case


def to_ipa(label: str) -> str:
    """With its stress mark. The label itself if it is not ARPAbet."""
    if not is_code(label):
        return label
    code = label.upper()
    return _MARKS.get(code[-1], "") + (_IPA.get(code) or _IPA[code.rstrip("012")])


def from_ipa(phone: str, stress: int | None) -> str:
    """One of CMUdict's 39 codes, or the phone itself if English has nothing like it."""
    code = _CODES.get(phone[:2]) or _CODES.get(phone[0])
    if stress is None and phone in ipa.SCHWAS:
        stress = 0
    return f"{code}{'' if stress is None else stress}" if code else phone


def timit_from_ipa(phone: str) -> str:
    return _TIMIT_CODES.get(phone) or from_ipa(phone, None).lower()
