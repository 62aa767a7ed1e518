"""Counts the words of some files with the package in bindings/python, and prints its metrics.

    python3 examples/python/word_count.py README.md

Under `tare run` its stage shows what the garbage collector cost.
"""
import sys

import tare

lines = tare.Counter("lines_total", "Lines read.")
words = tare.Counter("words_total", "Words read.", ["file"])
word_letters = tare.IntHistogram("word_letters", "Letters in a word.")
file_time = tare.Timer("file_seconds", "Time to count one file.")


@file_time.time()
def count_file(path: str, places: dict[str, list[str]]) -> None:
    with open(path, encoding="utf-8", errors="replace") as file:
        for line in file:
            found = line.split()
            lines.add()
            words.labels(path).add(len(found))
            for word in found:
                word_letters.record(len(word))
                places.setdefault(word, []).append(path)


def main() -> None:
    places: dict[str, list[str]] = {}
    with tare.Stage("count", watch=file_time) as stage:
        for path in sys.argv[1:] or [__file__]:
            count_file(path, places)
        stage.items = sum(map(len, places.values()))
    print(f"# {len(places)} distinct words")
    print(tare.snapshot().prometheus(), end="")


if __name__ == "__main__":
    main()
