"""Generates Excel files with openpyxl and XlsxWriter."""

from pathlib import Path

import openpyxl
import xlsxwriter
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.comments import Comment
from openpyxl.styles import Font, PatternFill
from openpyxl.utils import get_column_letter

from words import HIDDEN_PREFIX, NOTE_PREFIX, STRUCK_PREFIX, WordGenerator

NUMBER_FORMATS = [
    "General", "0", "0.00", "#,##0", "#,##0.00;(#,##0.00)", "0.0%", "0.00E+00", "# ?/?", "# ??/16", '"$"#,##0.00',
    "[$€-407] #,##0.0", '0.0,"k"', "00000", '0.0" kg"', '+0;-0;"nil"', '[>100]"high";[<0]"low";0', "0.00;[Red]-0.00",
    '_("$"* #,##0_);_("$"* \\(#,##0\\);_("$"* "-"_);_(@_)', "#,###.##", "000-0000",
]  # fmt: skip
DATE_FORMATS = [
    "yyyy-mm-dd",
    "d mmm yyyy",
    "dddd",
    "mmmm d, yyyy",
    "dd/mm/yy hh:mm",
    "h:mm:ss AM/PM",
    "[h]:mm",
    "mm:ss.0",
    "mmm-yy",
]
COLUMN_WIDTH = 24


def choose_number(words: WordGenerator) -> tuple[float, str]:
    if words.random() < 0.3:
        return words.randint(36000, 48000) + words.randint(0, 86399) / 86400, words.choice(DATE_FORMATS)
    return round(words.uniform(-500, 20000) / words.choice([1, 10, 1000]), words.randint(0, 4)), words.choice(
        NUMBER_FORMATS
    )


def generate_with_openpyxl(path: Path, words: WordGenerator) -> None:
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.worksheets[0])
    for sheet_index in range(words.randint(1, 3)):
        sheet = workbook.create_sheet(words.next_word(NOTE_PREFIX))
        sheet.sheet_properties.pageSetUpPr.fitToPage = True
        if sheet_index > 0 and words.random() < 0.3:
            sheet.sheet_state = "hidden"
            sheet["A1"] = words.next_word(HIDDEN_PREFIX)
            continue
        column_count = words.randint(2, 5)
        sheet.append([words.next_word() for _ in range(column_count)])
        for cell in sheet[1]:
            cell.font = Font(color="FFFFFF", bold=True)
            cell.fill = PatternFill("solid", fgColor="203864")
            sheet.column_dimensions[get_column_letter(cell.column)].width = COLUMN_WIDTH
        for row in range(2, words.randint(5, 16)):
            if words.random() < 0.1:
                sheet.cell(row, 1, words.next_word(HIDDEN_PREFIX))
                sheet.row_dimensions[row].hidden = True
                continue
            label = sheet.cell(row, 1, words.next_word())
            kind = words.choice(["plain", "plain", "plain", "struck", "rich", "white", "comment", "link"])
            if kind == "struck":
                label.value = words.next_word(STRUCK_PREFIX)
                label.font = Font(strike=True)
            elif kind == "rich":
                label.value = CellRichText(
                    TextBlock(InlineFont(strike=True), words.next_word(STRUCK_PREFIX)), " " + words.next_word()
                )
            elif kind == "white":
                label.value = words.next_word(HIDDEN_PREFIX)
                label.font = Font(color="FFFFFF")
            elif kind == "comment":
                label.comment = Comment(words.next_phrase(2, NOTE_PREFIX), "")
            elif kind == "link":
                label.hyperlink = "https://a.example/"
            for column in range(2, column_count + 1):
                value, number_format = choose_number(words)
                sheet.cell(row, column, value).number_format = number_format
        if words.random() < 0.4:
            sheet.merge_cells(f"A{sheet.max_row + 1}:B{sheet.max_row + 1}")
            sheet.cell(sheet.max_row, 1, words.next_phrase(2))
    workbook.save(path)


def generate_with_xlsxwriter(path: Path, words: WordGenerator) -> None:
    with xlsxwriter.Workbook(path, {"date_1904": words.random() < 0.2}) as workbook:
        sheet = workbook.add_worksheet(words.next_word(NOTE_PREFIX))
        sheet.fit_to_pages(1, 1)
        sheet.set_column(0, 5, COLUMN_WIDTH)
        sheet.merge_range(0, 0, 0, 3, words.next_phrase(4))
        sheet.write_row(2, 0, [words.next_word() for _ in range(4)])
        sheet.set_column(4, 4, None, None, {"hidden": True})
        last_row = 3 + 2 * words.randint(2, 6)
        for row in range(3, last_row):
            if row % 2:
                sheet.merge_range(row, 0, row + 1, 0, words.next_word())
            for column in (1, 2):
                value, number_format = choose_number(words)
                sheet.write_number(row, column, value, workbook.add_format({"num_format": number_format}))
            struck = workbook.add_format({"font_strikeout": True})
            kind = words.choice(["rich", "symbol", "script", "formula"])
            if kind == "rich":
                sheet.write_rich_string(row, 3, words.next_word() + " ", struck, words.next_word(STRUCK_PREFIX))
            elif kind == "symbol":
                sheet.write_rich_string(row, 3, "5 ", workbook.add_format({"font_name": "Symbol"}), "m")
            elif kind == "script":
                sheet.write_rich_string(row, 3, "10", workbook.add_format({"font_script": 1}), "23")
            else:
                sheet.write_formula(row, 3, f"={row}*2", None, row * 2)
            sheet.write(row, 4, words.next_word(HIDDEN_PREFIX))
        if words.random() < 0.5:
            sheet.insert_textbox(last_row + 1, 0, words.next_phrase(3))
