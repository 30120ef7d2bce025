"""Other people's libraries, and workbooks to read."""

import importlib
import os
import zipfile

import openpyxl
import pytest


def peer(name):
    """A library that the tests compare against. A user may lack it, but CI may not."""
    return importlib.import_module(name) if os.environ.get("CI") else pytest.importorskip(name)


def workbook(path, sheets, merged=()):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    for area in merged:
        book.worksheets[0].merge_cells(area)
    book.save(path)
    return path


def rewrite_members(path, change):
    """Pass each file in a workbook through `change(name, data)`."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, change(name, data))
    return path
