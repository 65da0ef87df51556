r"""Praat's backslash trigraphs, such as \sw for ə and \o" for ö."""

import re
import unicodedata

_LETTERS = """
    ab ɒ  ae æ  as ɑ  at ɐ  ct ɔ  ef ɛ  ep ɛ  er ɜ  e- ɘ  hs ʊ  ic ɪ  i- ɨ  kb ɞ  mt ɯ  oe œ  Oe ɶ
    o- ɵ  o/ ø  rh ɤ  sr ɚ  sw ə  u- ʉ  vt ʌ  yc ʏ  bc ʙ  bf β  b^ ɓ  cc ɕ  cf χ  dh ð  d. ɖ  d^ ɗ
    ff ɸ  fh ɾ  f. ɽ  gc ɢ  gf ɣ  gs ɡ  g^ ɠ  G^ ʛ  hc ʜ  hj ɧ  ht ɥ  h- ħ  h^ ɦ  jc ʝ  j- ɟ  j^ ʄ
    lc ʟ  lz ɮ  l- ɬ  l. ɭ  l~ ɫ  mj ɱ  ml ɰ  nc ɴ  ng ŋ  nj ɲ  n. ɳ  rc ʀ  ri ʁ  rl ɺ  rt ɹ  r. ɻ
    sh ʃ  s. ʂ  tf θ  te θ  ts ʦ  tS ʧ  t. ʈ  vs ʋ  wt ʍ  yt ʎ  zc ʑ  zh ʒ  z. ʐ  ?g ʔ  ?- ʡ  9e ʕ
    9- ʢ  O. ʘ  |1 ǀ  |2 ǁ  |- ǂ  '1 ˈ  '2 ˌ  :f ː  .f ˑ  ^h ʰ  ^H ʱ  ^j ʲ  ^w ʷ  ^g ˠ  ^9 ˁ  ^n ⁿ
    ^l ˡ  ap ʼ  hr ˞  ss ß  ao å  Ao Å  Ae Æ  O/ Ø  l/ ł  L/ Ł  th þ
    |v \u0329  0v \u0325  0^ \u030a  ~^ \u0303  ~v \u0330  ~< \u0334  :v \u0324  :^ \u0308
    cn \u031a  li \u0361  nv \u032f  Nv \u032a  Uv \u033a  Dv \u033b  Tv \u031e  T^ \u031d
    +v \u031f  -v \u0320  N^ \u0306  '^ \u0301  `^ \u0300  -^ \u0304  ^^ \u0302  v^ \u030c
""".split()  # noqa: SIM905
# The letters that each accent may stand on, and its combining form.
_ACCENTS = {
    **{'"': ("aeiouy", "\u0308"), "'": ("aceinosuyz", "\u0301"), "`": ("aeiou", "\u0300")},
    **{"^": ("aeiou", "\u0302"), "~": ("ano", "\u0303"), "<": ("cdenrstz", "\u030c")},
    **{",": ("c", "\u0327"), ";": ("ae", "\u0328")},
}
CHARACTERS = dict(zip(_LETTERS[::2], _LETTERS[1::2], strict=True)) | {
    letter + sign: unicodedata.normalize("NFC", letter + accent)
    for sign, (letters, accent) in _ACCENTS.items()
    for letter in letters + letters.upper()
}
TRIGRAPH = re.compile(rf"\\(?:{'|'.join(map(re.escape, CHARACTERS))})")

_TRIGRAPHS = {ord(character): f"\\{name}" for name, character in reversed(CHARACTERS.items())}


def to_unicode(text: str) -> str:
    return TRIGRAPH.sub(lambda trigraph: CHARACTERS[trigraph[0][1:]], text)


def from_unicode(text: str) -> str:
    return text.translate(_TRIGRAPHS)
