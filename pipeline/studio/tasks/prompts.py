"""Which sentences to read next."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from pipeline.corpus.locales import is_english_code
from pipeline.text.pronouncing import say, sentence_key

RANKED = 12  # more than anyone reads before the next check is done
CONSIDERED = 1_000
_ENGLISH = Path(__file__).with_name("prompts.txt")


def next_prompts(
    own: Sequence[str], language: str, read: Sequence[str], counts: Counter[str]
) -> list[str]:
    """Unread prompts. Each of the first adds most to the phones that those before leave rare."""
    prompts = own or (_ENGLISH.read_text("utf-8").splitlines() if is_english_code(language) else ())
    done = set(map(sentence_key, read))
    unread = [prompt for prompt in prompts if sentence_key(prompt) not in done][:CONSIDERED]
    phones = {prompt: phones_of(prompt, language) for prompt in unread}
    chosen: list[str] = []
    while phones and len(chosen) < RANKED:
        chosen.append(max(phones, key=lambda prompt: _worth(phones[prompt], counts)))
        counts = counts + phones.pop(chosen[-1])
    return [*chosen, *phones]


def phones_of(text: str, language: str) -> Counter[str]:
    return Counter(phone.text for word in say(text, language) for phone in word)


def _worth(phones: Counter[str], counts: Counter[str]) -> float:
    """A missing phone is worth four that were heard once."""
    return sum(1 / (1 + counts[phone]) ** 2 for phone in phones)
