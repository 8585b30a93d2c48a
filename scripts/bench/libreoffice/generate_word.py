"""Generates Word files with python-docx."""

from pathlib import Path
from typing import Any

import docx
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Pt, RGBColor

from words import DELETED_PREFIX, NOTE_PREFIX, STRUCK_PREFIX, WordGenerator

NUMBER_FORMATS = [
    "decimal", "lowerLetter", "upperLetter", "lowerRoman", "upperRoman", "decimalZero", "ordinal", "cardinalText",
    "ordinalText", "chineseCounting", "japaneseCounting", "ideographTraditional", "decimalEnclosedCircle",
    "aiueoFullWidth", "russianLower", "ganada", "decimalFullWidth", "chineseLegalSimplified",
]  # fmt: skip
FOREIGN_TEXTS = [
    "naïve façade Größe",
    "Привет всем читателям",
    "γεια σου κόσμε",
    "שלום עולם גדול",
    "لا تغلق الإعدادات خلال",
]


def parse_element(name: str, content: str, attributes: str = "") -> Any:
    return parse_xml(f"<w:{name} {nsdecls('w')} {attributes}>{content}</w:{name}>")


def format_run(text: str, element: str = "t") -> str:
    return f'<w:r><w:{element} xml:space="preserve">{text}</w:{element}></w:r>'


def wrap_element(element: Any, use_content_control: bool) -> None:
    wrapper = (
        parse_element("sdt", "<w:sdtPr/><w:sdtContent/>")
        if use_content_control
        else parse_element("ins", "", 'w:id="9"')
    )
    element.addprevious(wrapper)
    (wrapper[-1] if use_content_control else wrapper).append(element)


def add_inline_content(document: Any, paragraph: Any, words: WordGenerator) -> None:
    kind = words.choice(
        ["bold", "code", "struck", "vanish", "white", "tiny", "symbol", "script", "deleted", "inserted", "control",
         "field", "comment", "break", "split", "shaded"]
    )  # fmt: skip
    text = words.next_phrase(2)
    if kind in ("vanish", "white", "tiny"):
        text = words.next_hidden_sentence()
    elif kind == "deleted":
        text = words.next_phrase(2, DELETED_PREFIX)
    elif kind == "struck":
        text = words.next_phrase(2, STRUCK_PREFIX)
    elif kind == "symbol":
        text = words.choice(["m", "W", "Dp", "abg", "\uf06d", "\uf073"])
    if kind == "deleted":
        paragraph._p.append(parse_element("del", format_run(text, "delText"), 'w:id="8" w:author="Editor"'))
        return
    if kind == "field":
        paragraph._p.append(parse_element("fldSimple", format_run(text), "w:instr='HYPERLINK \"https://a.example/\"'"))
        return
    if kind == "script":
        paragraph.add_run(str(words.randint(2, 99)))
        paragraph.add_run(str(words.randint(2, 99))).font.superscript = True
        return
    if kind == "split":
        paragraph.add_run(text[:3]).italic = True
        text = text[3:]
    run = paragraph.add_run(text)
    run.bold = kind == "bold" or None
    run.font.strike = kind == "struck" or None
    run.font.hidden = kind == "vanish" or None
    run.font.name = {"code": "Courier New", "symbol": "Symbol"}.get(kind)
    run.font.size = Pt(1) if kind == "tiny" else None
    if kind in ("white", "shaded"):
        run.font.color.rgb = RGBColor(255, 255, 255)
    if kind == "shaded":
        run._r.rPr.append(parse_element("shd", "", 'w:val="clear" w:fill="203864"'))
    elif kind in ("inserted", "control"):
        wrap_element(run._r, kind == "control")
    elif kind == "comment":
        document.add_comment(run, words.next_phrase(3, NOTE_PREFIX), author="")
    elif kind == "break":
        run.add_break()


def add_paragraph(document: Any, words: WordGenerator) -> None:
    paragraph = document.add_paragraph(style=words.choice([None, None, None, "Quote", "List Bullet", "List Number"]))
    for _ in range(words.randint(1, 4)):
        paragraph.add_run(words.next_sentence() + " ")
        add_inline_content(document, paragraph, words)
        paragraph.add_run(" ")


def add_numbered_list(document: Any, words: WordGenerator) -> None:
    numbering = document.part.numbering_part.element
    list_id = 100 + len(numbering)
    patterns = [words.choice(["%1.", "%1)", "Article %1"]), words.choice(["(%2)", "%1.%2"]), "%3."]
    levels = "".join(
        f'<w:lvl w:ilvl="{level}"><w:start w:val="{words.choice([1, 1, 4, 9])}"/>'
        f'<w:numFmt w:val="{words.choice(NUMBER_FORMATS)}"/><w:suff w:val="space"/><w:lvlText w:val="{pattern}"/>'
        f'<w:pPr><w:ind w:left="{720 * (level + 1)}"/></w:pPr></w:lvl>'
        for level, pattern in enumerate(patterns)
    )
    numbering.insert(0, parse_element("abstractNum", levels, f'w:abstractNumId="{list_id}"'))
    numbering.append(parse_element("num", f'<w:abstractNumId w:val="{list_id}"/>', f'w:numId="{list_id}"'))
    level = 0
    for _ in range(words.randint(3, 9)):
        properties = document.add_paragraph(words.next_phrase(4))._p.get_or_add_pPr()
        properties.append(parse_element("numPr", f'<w:ilvl w:val="{level}"/><w:numId w:val="{list_id}"/>'))
        level = words.randint(0, min(level + 1, 2))


def add_table(document: Any, words: WordGenerator) -> None:
    row_count, column_count = words.randint(3, 6), words.randint(2, 4)
    table = document.add_table(row_count, column_count, words.choice(["Table Grid", "Medium Shading 1 Accent 1"]))
    if words.random() < 0.5:
        table.cell(1, 0).merge(table.cell(2, 0))
    if words.random() < 0.3:
        table.cell(0, column_count - 2).merge(table.cell(0, column_count - 1))
    for row in table.rows:
        for cell in row.cells:
            if not cell.text and words.random() < 0.9:
                cell.text = words.choice(
                    [words.next_word(), words.next_word() + "\n" + words.next_word(), str(words.randint(1, 9999))]
                )
    if words.random() < 0.2:
        for cell in table.cell(row_count - 1, column_count - 1).add_table(2, 1)._cells:
            cell.text = words.next_word()
    if words.random() < 0.4:
        wrap_element(table.rows[words.randrange(row_count)]._tr, use_content_control=True)
    document.add_paragraph(words.next_sentence())


def generate_file(path: Path, words: WordGenerator) -> None:
    document = docx.Document()
    document.add_heading(words.next_phrase(3), 0)
    if words.random() < 0.5:
        section = document.sections[0]
        section.header.paragraphs[0].text = words.next_phrase(2)
        section.first_page_footer.paragraphs[0].text = words.next_phrase(2)
        section.different_first_page_header_footer = False
    for _ in range(words.randint(2, 5)):
        document.add_heading(words.next_phrase(2), words.randint(1, 3))
        for _ in range(words.randint(1, 4)):
            words.choice([add_paragraph, add_paragraph, add_numbered_list, add_table])(document, words)
        if words.random() < 0.2:
            document.add_paragraph(words.choice(FOREIGN_TEXTS))
    document.save(str(path))
