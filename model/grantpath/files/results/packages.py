"""An .xlsx file on its way to being copied: the parts that change, and the sheets that come and go."""

import re
from copy import deepcopy
from itertools import count
from typing import Any, NamedTuple
from zipfile import ZipFile

from grantpath.files.formats import xlsx_parts
from grantpath.files.results.added import distinct
from grantpath.files.results.worksheets import child

_TYPES = "[Content_Types].xml"
_SPREADSHEET = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_NOT_IN_TITLES = re.compile(r"[\[\]:*?/\\\x00-\x1f\U00010000-\U0010ffff]|_x(?=[0-9A-Fa-f]{4}_)")
_LONGEST_TITLE = 31


class Styles(NamedTuple):
    heading: int = 0
    doubtful: int = 0
    typed: int = 0  # as text, so that 0812 stays 0812
    link: int = 0


class Package:
    def __init__(self, original: ZipFile) -> None:
        self.original = original
        self.edited: dict[str, Any] = {}
        self.dropped: set[str] = set()
        self.sheet_parts = xlsx_parts.sheet_parts(original)
        self._part = xlsx_parts.workbook_part(original)
        self._links = self._edit(xlsx_parts.relationships_part(self._part))
        self._types, self.workbook = self._edit(_TYPES), self._edit(self._part)
        self._sheets = self.workbook.find("{*}sheets")
        # Excel refuses a file named .xlsx that says it is a template, or has macros.
        for entry in self._types:
            if entry.get("PartName") == f"/{self._part}":
                entry.set("ContentType", f"{_SPREADSHEET}.sheet.main+xml")

    def drop(self, pattern: str) -> bool:
        """Leaves out the parts whose names have this pattern, and says whether there were any."""
        is_meant = re.compile(pattern, re.IGNORECASE).search
        for listing in (self._types, self._links):
            for entry in list(listing):
                if is_meant(entry.get("PartName") or entry.get("Target") or ""):
                    listing.remove(entry)
        self.dropped.update(found := list(filter(is_meant, self.original.namelist())))
        return bool(found)

    def remove_sheet(self, title: str, shown_instead: str) -> None:
        """Names and views count the sheets by their place."""
        place = self._place(title)
        file = re.escape(self.sheet_parts[title].rpartition("/")[2])
        self.drop(rf"worksheets/(_rels/)?{file}(\.rels)?$")
        self._sheets.remove(self._sheets[place])
        for name in self.workbook.findall("{*}definedNames/{*}definedName[@localSheetId]"):
            if (own := int(name.get("localSheetId"))) == place:
                name.getparent().remove(name)
            else:
                name.set("localSheetId", str(own - (own > place)))
        for view in self.workbook.iter("{*}workbookView"):
            active = int(view.get("activeTab", 0))
            active = self._place(shown_instead) if active == place else active - (active > place)
            view.attrib.update({"activeTab": str(active), "firstSheet": "0"})

    def add_sheets(self, titles: list[str], like: str) -> list[str]:
        """Gives the new sheets' parts. `like` is a worksheet, which shows this workbook's namespaces."""
        model = self._sheets[self._place(like)]
        [link_key] = [attribute for attribute in model.attrib if attribute.endswith("}id")]
        [link_type] = [link.get("Type") for link in self._links if link.get("Id") == model.get(link_key)]
        used = {name.lower() for name in self.original.namelist()} | {own.get("Id") for own in self._links}
        stems = (f"list{number}" for number in count(1))
        free_stems = (stem for stem in stems if used.isdisjoint([stem, f"xl/worksheets/{stem}.xml"]))
        sheet_ids = count(max(int(sheet.get("sheetId")) for sheet in self._sheets) + 1)
        parts = []
        for title, stem in zip(self._allowed(titles), free_stems, strict=False):
            parts.append(part := f"xl/worksheets/{stem}.xml")
            child(self._sheets, "sheet", name=title, sheetId=next(sheet_ids)).set(link_key, stem)
            child(self._links, "Relationship", Id=stem, Type=link_type, Target=part.removeprefix("xl/"))
            child(self._types, "Override", PartName=f"/{part}", ContentType=f"{_SPREADSHEET}.worksheet+xml")
        return parts

    def set_filter_area(self, title: str, area: str) -> None:
        """LibreOffice takes the area from a hidden name, and would sort the rows without their answers."""
        hidden = f"{{*}}definedName[@name='_xlnm._FilterDatabase'][@localSheetId='{self._place(title)}']"
        for name in self.workbook.findall(f"{{*}}definedNames/{hidden}"):
            absolute = re.sub(r"([A-Z]+)(\d+)", r"$\1$\2", area)
            name.text = f"{name.text.rpartition('!')[0]}!{absolute}"

    def add_styles(self) -> Styles:
        """They are all the plain style in a workbook that has none."""
        if not (part := xlsx_parts.styles_part(self.original)):
            return Styles()
        styles = self._edit(part)
        fonts, fills, formats = (styles.find(f"{{*}}{name}") for name in ("fonts", "fills", "cellXfs"))
        if any(found is None or not len(found) for found in (fonts, fills, formats)):
            return Styles()
        while len(fills) < 2:  # Excel keeps the first two for itself
            child(child(fills, "fill"), "patternFill", patternType="gray125")

        def style(mark: str = "", colour: str = "", number_format: int = 0) -> int:
            fonts.append(font := deepcopy(fonts[0]))
            if mark and font.find(f"{{*}}{mark}") is None:
                font.insert(0, child(font, mark))
            if colour:
                child(child(child(fills, "fill"), "patternFill", patternType="solid"), "fgColor", rgb=colour)
            ids = {
                "numFmtId": number_format,
                "fontId": len(fonts) - 1,
                "fillId": len(fills) - 1 if colour else 0,
            }
            child(formats, "xf", **ids, borderId=0, applyNumberFormat=1, applyFont=1, applyFill=1)
            return len(formats) - 1

        added = Styles(style("b", "FFE8EEF4"), style(colour="FFFFF3D6"), style(number_format=49), style("u"))
        for listing in (fonts, fills, formats):
            listing.set("count", str(len(listing)))
        return added

    def _allowed(self, titles: list[str]) -> list[str]:
        """Changed as far as Excel's rules demand. It keeps the title History for itself."""
        room = _LONGEST_TITLE - len(f"_{len(titles) + len(self._sheets)}")
        plain = [_NOT_IN_TITLES.sub("-", title)[:room].strip("' ") or "-" for title in titles]
        return distinct(plain, taken=["History", *(sheet.get("name") for sheet in self._sheets)])

    def _edit(self, part: str) -> Any:
        self.edited[part] = xlsx_parts.parsed(self.original, part)
        return self.edited[part]

    def _place(self, title: str) -> int:
        return [sheet.get("name") for sheet in self._sheets].index(title)
