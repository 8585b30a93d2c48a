"""Seeded pseudo-words. Each occurs once, so that its presence and its position can be checked."""

import random

HIDDEN_PREFIX = "zhid"
STRUCK_PREFIX = "zstr"
DELETED_PREFIX = "zdel"  # a tracked deletion, which is printed struck
NOTE_PREFIX = "znote"  # comments and speaker notes, which a printed page does not show


class WordGenerator(random.Random):
    """A random number generator that also generates unique words."""

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.used_words: set[str] = set()

    def next_word(self, prefix: str = "") -> str:
        while True:
            word = prefix + "".join(self.choice("bdgkmnprstv") + self.choice("aeiou") for _ in range(3))
            if word not in self.used_words:
                self.used_words.add(word)
                return word

    def next_phrase(self, count: int, prefix: str = "") -> str:
        return " ".join(self.next_word(prefix) for _ in range(count))

    def next_sentence(self) -> str:
        return self.next_phrase(self.randint(4, 18)).capitalize() + "."

    def next_hidden_sentence(self) -> str:
        return self.next_phrase(6, HIDDEN_PREFIX)
