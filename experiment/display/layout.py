"""Where the text, questions and buttons of a page, notice or form go."""

from dataclasses import dataclass, field
from itertools import count
from math import ceil

from experiment.display.shapes import MUTED, WIDTH, Label, Rect
from experiment.display.typeface import LEADING, SHRINK, Typeface
from questionnaires.schema import Item, Questionnaire

TITLE = Rect(80, 28, 970, 58)
PAGE_NUMBER = Rect(1060, 38, 140, 48)
BODY = Rect(80, 92, 1120, 530)
READING = Rect(160, 200, 960, 410)
READING_TITLE = Rect(160, 96, 960, 84)
BUTTONS = {
    "skip": Rect(80, 636, 280, 56),
    "decline": Rect(450, 636, 320, 56),  # away from "skip", so that a double click confirms nothing
    "back": Rect(790, 636, 170, 56),
    "leave": Rect(740, 636, 220, 56),
    "go_on": Rect(980, 636, 220, 56),
    "stay": Rect(980, 636, 220, 56),
}
FOOTER_RULE = Rect(64, 625, 1152, 2)  # what is below it belongs to no question
COUNTDOWN = Rect(500, 616, 280, 84)
FOOTNOTE = Rect(380, 632, 390, 64)

READING_SIZE = 30
INSTRUCTION_SIZE = 23
MAX_INSTRUCTION_LINES = 3  # longer instructions get a page of their own
QUESTION_SIZE = 26
ROW = 1.8  # a row of boxes, in text sizes
GAP = 16


@dataclass(frozen=True)
class Field:
    """One item, laid out."""

    index: int
    item: Item
    area: Rect
    labels: list[Label]
    targets: list[Rect]  # the boxes or options; or the one slider track or entry
    size: float


@dataclass(frozen=True)
class Leaf:
    """What is on screen at one time."""

    labels: list[Label]
    fields: list[Field] = field(default_factory=list)


def notice_leaf(face: Typeface, title: str, body: str) -> Leaf:
    heading = face.fit(title, READING_TITLE, 48, bold=True)
    return Leaf(heading + face.fit(body.strip(), READING, READING_SIZE, top=True))


def reading_leaves(face: Typeface, title: str, body: str) -> list[Leaf]:
    """Shrink a little to keep to one page; otherwise turn pages, between paragraphs where possible."""
    if face.height(body.strip(), READING.width, 0.82 * READING_SIZE) <= READING.height:
        return [notice_leaf(face, title, body)]
    room = int(READING.height / (READING_SIZE * LEADING))
    lines, leaves = face.wrap(body.strip(), READING.width, READING_SIZE), []
    while lines:
        breaks = [at for at, line in enumerate(lines[: room + 1]) if not line and at >= room // 2]
        cut = breaks[-1] if breaks and len(lines) > room else room
        if text := "\n".join(lines[:cut]).strip():
            leaves.append(notice_leaf(face, title, text))
        lines = lines[cut:]
    return leaves


def form_leaves(face: Typeface, form: Questionnaire) -> list[Leaf]:
    instructions, leaves = form.instructions.strip(), []
    if len(face.wrap(instructions, BODY.width, INSTRUCTION_SIZE)) > MAX_INSTRUCTION_LINES:
        instructions, leaves = "", reading_leaves(face, form.title, instructions)
    head = face.fit(form.title, TITLE, 38, bold=True)
    head += face.fit(instructions, BODY, INSTRUCTION_SIZE, MUTED, top=True)
    top = BODY.y + face.height(instructions, BODY.width, INSTRUCTION_SIZE) + 10
    room = BODY.bottom - top
    sized = [_shrunk_to_fit(face, form, index, room) for index in range(len(form.items))]
    for group in [[each] for each in sized] if form.one_per_page else _paginate(sized, room):
        spare = room - sum(each.area.height for each in group)
        gap = min(GAP, spare / len(group))
        y = top + (spare / 3 if form.one_per_page else gap / 2)
        fields = []
        for each in group:
            fields.append(_field(face, each.index, each.item, y, each.size))
            y += each.area.height + gap
        leaves.append(Leaf(head, fields))
    return leaves


def _shrunk_to_fit(face: Typeface, form: Questionnaire, index: int, room: float) -> Field:
    sizes = ((32 if form.one_per_page else QUESTION_SIZE) * SHRINK**step for step in count())
    tries = (_field(face, index, form.items[index], 0, size) for size in sizes)
    return next(each for each in tries if each.area.height <= room)


def _paginate(fields: list[Field], room: float) -> list[list[Field]]:
    """As few pages as it takes, evenly filled."""

    def fill(height: float) -> list[list[Field]]:
        pages: list[list[Field]] = []
        for each in fields:
            if not pages or sum(other.area.height for other in [*pages[-1], each]) > height:
                pages.append([])
            pages[-1].append(each)
        return pages

    fewest = len(fill(room))
    return next(pages for tenths in range(5, 11) if len(pages := fill(room * (tenths / 10))) == fewest)


def _field(face: Typeface, index: int, item: Item, top: float, size: float) -> Field:
    padding = 0.4 * size if item.text else 0
    height = face.height(item.text.strip(), BODY.width, size)
    labels = face.fit(item.text.strip(), Rect(BODY.x, top + padding, BODY.width, height), size)
    y = top + height + padding + (size if size > QUESTION_SIZE else 0.6 * padding)
    match item.kind:
        case "choice":
            targets, captions = _options(face, item.options, y, size)
        case "number":
            targets, captions = [Rect(BODY.x, y, 220, ROW * size)], []
        case "text":
            targets, captions = [Rect(BODY.x, y, BODY.width, 2 * ROW * size)], []
        case _:
            targets, captions = _scale(face, item, y, size)
    bottom = max(target.bottom for target in targets) + padding
    area = Rect(BODY.x - GAP, top, BODY.width + 2 * GAP, bottom - top)
    return Field(index, item, area, labels + captions, targets, size)


def _scale(face: Typeface, item: Item, y: float, size: float) -> tuple[list[Rect], list[Label]]:
    """A row of boxes or a track, between its two anchors."""
    is_slider = item.kind == "slider"
    width = 640 if is_slider else min(76 * item.boxes, 680)
    side = (BODY.width - width) / 2 - 24
    left, right = item.left, item.right
    if is_slider and not (left or right):
        left, right = f"{item.minimum:g}", f"{item.maximum:g}"
    height = max(ROW * size, *(face.height(anchor, side, 0.8 * size) for anchor in (left, right)))
    row = Rect((WIDTH - width) / 2, y, width, height)
    labels = face.fit(left, Rect(BODY.x, y, side, height), size, align="right")
    labels += face.fit(right, Rect(BODY.right - side, y, side, height), size, align="left")
    cells = 1 if is_slider else item.boxes
    return [Rect(row.x + at * width / cells, y, width / cells, height) for at in range(cells)], labels


def _options(face: Typeface, options: tuple[str, ...], y: float, size: float) -> tuple[list[Rect], list[Label]]:
    """A grid with as many columns as the longest option allows."""
    indent, gap = 2 * size, 0.4 * size
    wanted = max(200, *(face.width(option, size) + indent + size for option in options))
    most = max(1, int((BODY.width + gap) / (wanted + gap)))
    columns = ceil(len(options) / ceil(len(options) / most))
    width = min(wanted, BODY.width)
    text_width = width - indent - gap
    height = max(face.height(option, text_width, size) for option in options) + (ROW - LEADING) * size
    targets, labels = [], []
    for at, option in enumerate(options):
        cell = Rect(BODY.x + at % columns * (width + gap), y + at // columns * (height + gap), width, height)
        targets.append(cell)
        labels += face.fit(option, Rect(cell.x + indent, cell.y, text_width, height), size)
    return targets, labels
