"""Generates PowerPoint files with python-pptx."""

from pathlib import Path
from typing import Any

import pptx
from pptx.dml.color import RGBColor
from pptx.enum.shapes import MSO_SHAPE
from pptx.util import Inches

from words import HIDDEN_PREFIX, NOTE_PREFIX, STRUCK_PREFIX, WordGenerator

TITLE_AND_CONTENT, TWO_CONTENTS, COMPARISON, TITLE_ONLY = 1, 3, 4, 5


def fill_placeholders(slide: Any, words: WordGenerator) -> None:
    for placeholder in list(slide.placeholders)[1:]:
        frame = placeholder.text_frame
        frame.text = words.next_phrase(2)
        for _ in range(words.randint(0, 3) if placeholder.height > Inches(2) else 0):
            paragraph = frame.add_paragraph()
            paragraph.level = words.randint(0, 2)
            run = paragraph.add_run()
            is_struck = words.random() < 0.2
            run.text = words.next_phrase(2, STRUCK_PREFIX if is_struck else "")
            if is_struck:
                run._r.get_or_add_rPr().set("strike", "sngStrike")


def add_shuffled_boxes(slide: Any, words: WordGenerator) -> None:
    """Adds a row or a column of boxes, drawn in random order."""
    is_row = words.random() < 0.5
    indexes = list(range(words.randint(3, 4)))
    words.shuffle(indexes)
    shapes = slide.shapes.add_group_shape().shapes if words.random() < 0.3 else slide.shapes
    for index in indexes:
        left, top = (0.3 + 2.4 * index, 3.0) if is_row else (2.0, 1.8 + 1.3 * index)
        shape = shapes.add_shape(MSO_SHAPE.ROUNDED_RECTANGLE, Inches(left), Inches(top), Inches(2.1), Inches(1))
        shape.text = words.next_word()
        shape.text_frame.paragraphs[0].runs[0].font.color.rgb = RGBColor(255, 255, 255)


def add_table(slide: Any, words: WordGenerator) -> None:
    table = slide.shapes.add_table(words.randint(3, 5), 3, Inches(1), Inches(2), Inches(8), Inches(3)).table
    if words.random() < 0.6:
        table.cell(1, 0).merge(table.cell(*words.choice([(2, 0), (1, 1), (2, 1)])))
    for cell in table.iter_cells():
        if not cell.is_spanned:
            cell.text = words.next_word()


def add_invisible_text(slide: Any, words: WordGenerator) -> None:
    is_off_slide = words.random() < 0.5
    box = slide.shapes.add_textbox(Inches(11 if is_off_slide else 1), Inches(7.1), Inches(6), Inches(0.3))
    box.text_frame.word_wrap = True
    box.text_frame.text = words.next_hidden_sentence()
    if not is_off_slide:
        box.text_frame.paragraphs[0].runs[0].font.color.rgb = RGBColor(255, 255, 255)


def generate_file(path: Path, words: WordGenerator) -> None:
    presentation = pptx.Presentation()
    for index in range(words.randint(3, 7)):
        layout = words.choice([TITLE_AND_CONTENT, TWO_CONTENTS, COMPARISON, TITLE_ONLY, TITLE_ONLY])
        slide = presentation.slides.add_slide(presentation.slide_layouts[layout])
        if index > 0 and words.random() < 0.1:
            slide.element.set("show", "0")
            slide.shapes.title.text = words.next_word(HIDDEN_PREFIX)
            continue
        slide.shapes.title.text = words.next_phrase(2)
        if layout == TITLE_ONLY:
            words.choice([add_shuffled_boxes, add_table])(slide, words)
        fill_placeholders(slide, words)
        if words.random() < 0.25:
            add_invisible_text(slide, words)
        if words.random() < 0.3:
            slide.notes_slide.notes_text_frame.text = words.next_phrase(4, NOTE_PREFIX)
    presentation.save(str(path))
