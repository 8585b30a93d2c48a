"""Generates 200 documents, and compares webagentd's text for each with LibreOffice's rendering of it.

    python3 compare.py PROGRAM OUTPUT_DIRECTORY [--seed N]

It needs soffice, pdftotext, and the packages in requirements.txt. LibreOffice prints each document to PDF, and
pdftotext reads the printed words. A document agrees if webagentd has every printed word, has no word that is not
printed, omits the invisible words, marks the struck ones, and keeps the printed order.
"""

import argparse
import collections
import json
import re
import subprocess
import unicodedata
from collections.abc import Callable
from pathlib import Path

import generate_excel
import generate_slides
import generate_word
from words import DELETED_PREFIX, HIDDEN_PREFIX, NOTE_PREFIX, STRUCK_PREFIX, WordGenerator

# The name, extension, count and generator of each group of original files.
GENERATED_GROUPS: list[tuple[str, str, int, Callable[[Path, WordGenerator], None]]] = [
    ("python-docx", "docx", 45, generate_word.generate_file),
    ("openpyxl", "xlsx", 20, generate_excel.generate_with_openpyxl),
    ("xlsxwriter", "xlsx", 15, generate_excel.generate_with_xlsxwriter),
    ("python-pptx", "pptx", 30, generate_slides.generate_file),
]
# The group, target extension and count of the originals that LibreOffice also saves.
CONVERTED_GROUPS = [
    ("python-docx", "docx", 25),
    ("python-docx", "pdf", 20),
    ("openpyxl", "xlsx", 10),
    ("xlsxwriter", "xlsx", 5),
    ("openpyxl", "pdf", 5),
    ("python-pptx", "pptx", 15),
    ("python-pptx", "pdf", 10),
]
# Matches the markup and labels that webagentd adds to the words of a document.
MARKUP_PATTERN = re.compile(
    r"\]\([^)]*\)|\[\^[\w-]+\]|\[Page \d+\]|^#+ (?:Page|Slide) \d+|^Page (?:header|footer):|\*\*Notes:\*\*"
    r"|^- Comment.*?: |[*~^\\]",
    re.MULTILINE,
)
WORD_PATTERN = re.compile(r"(?<![\w.])-?\d[\d,.]*\d|(?<![\w.])-\d|\w+")
GENERATED_WORD_PATTERN = re.compile(r"(?:[bdgkmnprstv][aeiou]){3}")
# LibreOffice prints these Symbol characters with their private-use codes.
SYMBOL_CHARACTERS = str.maketrans("\uf06d\uf057\uf044\uf070\uf061\uf062\uf067\uf073", "μΩΔπαβγσ")
# pdftotext returns the stored letters of the Symbol font, and reverses the Arabic ligature of lam and alef.
PRINTED_WORD_CORRECTIONS = {
    "m": "μ", "w": "ω", "dp": "δπ", "abg": "αβγ", "ال": "لا", "خالل": "خلال", "اإلعدادات": "الإعدادات",
}  # fmt: skip


def convert_files(files: list[Path], extension: str, output_directory: Path) -> list[Path]:
    profile = f"-env:UserInstallation={(output_directory.parent / 'profile').as_uri()}"
    results = [output_directory / f"{file.stem}.{extension}" for file in files]
    if not all(result.exists() for result in results):
        run_command("soffice", profile, "--headless", "--convert-to", extension, "--outdir", output_directory, *files)
    return results


def generate_groups(directory: Path, seed: int) -> dict[str, list[Path]]:
    groups: dict[str, list[Path]] = {}
    for name, extension, count, generate in GENERATED_GROUPS:
        groups[name] = [directory / name / f"{index}.{extension}" for index in range(count)]
        (directory / name).mkdir(parents=True, exist_ok=True)
        for index, file in enumerate(groups[name]):
            generate(file, WordGenerator(1000 * seed + index))
    for name, extension, count in CONVERTED_GROUPS:
        group = f"{name}-as-{extension}"
        groups[group] = convert_files(groups[name][:count], extension, directory / group)
    return groups


def split_words(text: str) -> list[str]:
    text = unicodedata.normalize("NFKC", text.translate(SYMBOL_CHARACTERS)).lower()
    return [word for word in WORD_PATTERN.findall(text) if not word.startswith(NOTE_PREFIX)]


def run_command(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def find_differences(markdown: str, printed_text: str) -> dict[str, list[str]]:
    """Returns the words that differ, by the kind of difference."""
    actual = split_words(MARKUP_PATTERN.sub("", markdown))
    printed = [word for word in split_words(printed_text) if HIDDEN_PREFIX not in word]
    printed = [PRINTED_WORD_CORRECTIONS.get(word, word) for word in printed]
    unmarked = split_words(re.sub(r"~~.*?~~", " ", markdown))
    struck = split_words(" ".join(re.findall(r"~~(.*?)~~", markdown)))
    differences = {
        "missing": sorted(word for word in set(printed) - set(actual) if not word.startswith(DELETED_PREFIX)),
        "invisible": sorted(word for word in actual if HIDDEN_PREFIX in word),
        "extra": sorted(word for word in set(actual) - set(printed) if HIDDEN_PREFIX not in word),
        "struck": [word for word in unmarked if word.startswith((STRUCK_PREFIX, DELETED_PREFIX))]
        + [word for word in struck if not word.startswith((STRUCK_PREFIX, DELETED_PREFIX))],
        "order": find_misplaced_words(markdown, printed),
    }
    return {kind: words for kind, words in differences.items() if words}


def find_misplaced_words(markdown: str, printed: list[str]) -> list[str]:
    """Compares the order of the unique words outside tables, page headers and comments."""
    prose = re.sub(r"(?m)^(?:\||Page (?:header|footer):|- Comment).*", "", markdown)
    positions = {word: index for index, word in enumerate(printed)}
    counts = collections.Counter(printed)
    words = [
        word
        for word in split_words(MARKUP_PATTERN.sub("", prose))
        if GENERATED_WORD_PATTERN.fullmatch(word) and counts[word] == 1
    ]
    return [word for previous, word in zip(words, words[1:], strict=False) if positions[word] < positions[previous]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("output_directory", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    directory = arguments.output_directory.resolve() / f"seed-{arguments.seed}"
    table = ["| Group | Documents | Agree |", "|---|---|---|"]
    for group, files in generate_groups(directory, arguments.seed).items():
        printed_files = files if group.endswith("pdf") else convert_files(files, "pdf", directory / f"{group}-printed")
        agreement_count = 0
        for file, printed_file in zip(files, printed_files, strict=True):
            markdown = json.loads(run_command(arguments.program, "extract", "--json", "--max-chars=0", file))["content"]
            file.with_suffix(".md").write_text(markdown)
            order = "-raw" if "pptx" not in group else "-nodiag"  # a slide's drawing order is not its reading order
            differences = find_differences(markdown, run_command("pdftotext", order, printed_file, "-"))
            agreement_count += not differences
            if differences:
                print(file.relative_to(directory), {kind: words[:8] for kind, words in differences.items()})
        table.append(f"| {group} | {len(files)} | {agreement_count} |")
    print("\n".join(table))


if __name__ == "__main__":
    main()
