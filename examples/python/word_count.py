"""Counts the words of some files, instrumented through ctypes, and prints its metrics.

    LD_LIBRARY_PATH=build python3 examples/python/word_count.py README.md

Under `tare run` its stage shows what the garbage collector cost.
"""
import sys

import libtare

lines = libtare.Counter("lines_total", "Lines read.")
words = libtare.Counter("words_total", "Words read.", "file")
word_letters = libtare.Histogram("word_letters", "Letters in a word.")
file_time = libtare.Timer("file_seconds", "Time to count one file.")


def count_file(path: str, places: dict[str, list[str]]) -> None:
    with file_time.scope(), open(path, encoding="utf-8", errors="replace") as file:
        for line in file:
            found = line.split()
            lines.add(1)
            words.add(len(found), path)
            for word in found:
                word_letters.record(len(word))
                places.setdefault(word, []).append(path)


def main() -> None:
    places: dict[str, list[str]] = {}
    with libtare.Stage("count") as stage:
        for path in sys.argv[1:] or [__file__]:
            count_file(path, places)
        stage.items = sum(map(len, places.values()))
    print(f"# {len(places)} distinct words")
    print(libtare.prometheus_text(), end="")


if __name__ == "__main__":
    main()
