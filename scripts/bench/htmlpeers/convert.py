"""Converts the HTML pages listed on standard input with the peer named in sys.argv[1], and prints JSON."""

import json
import sys
import time
from collections.abc import Callable

import rs_trafilatura
from resiliparse.extract.html2text import extract_plain_text


def convert_with_resiliparse(html: str, _url: str) -> str:
    return extract_plain_text(html, main_content=True, alt_texts=False)


def convert_with_rs_trafilatura(html: str, url: str) -> str:
    try:
        return rs_trafilatura.extract(html, url=url or None).main_content
    except (RuntimeError, ValueError):  # the page has no content, which is scored as an empty result
        return ""


CONVERTERS: dict[str, Callable[[str, str], str]] = {
    "Resiliparse": convert_with_resiliparse,
    "rs-trafilatura": convert_with_rs_trafilatura,
}


def main() -> None:
    convert = CONVERTERS[sys.argv[1]]
    pages = json.load(sys.stdin)
    start = time.process_time_ns()
    texts = [convert(page["html"], page["url"]) for page in pages]
    json.dump({"cpu": time.process_time_ns() - start, "texts": texts}, sys.stdout)


if __name__ == "__main__":
    main()
