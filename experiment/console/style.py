"""The console's look. Red is kept for stopping and for what went wrong."""

from PyQt6.QtGui import QColor, QPalette
from PyQt6.QtWidgets import QApplication

INK, MUTED, FAINT, LINE, DESK, PAPER = "#1d2733", "#5b6775", "#a3acb7", "#d9dee5", "#f1f3f6", "#ffffff"
BLUE, GREEN, AMBER, RED = "#1f62b3", "#1b7a4b", "#a35f00", "#c22a22"
PURPLE = "#b04f8f"
PALE_BLUE, PALE_GREEN, PALE_AMBER, PALE_RED = "#e4eefa", "#e2f3e9", "#fdf0d5", "#fce6e4"

SHEET = f"""
QWidget {{ font-size: 13px; }}
QLabel {{ color: {INK}; }}
#header {{ background: {PAPER}; border-bottom: 1px solid {LINE}; }}
#veil {{ background: rgba(29, 39, 51, 110); }}
QFrame[role=card] {{ background: {PAPER}; border: 1px solid {LINE}; border-radius: 8px; }}
QLabel[role=title] {{ font-size: 18px; font-weight: 600; }}
QLabel[role=large] {{ font-size: 44px; font-weight: 600; }}
QLabel[role=figure] {{ font-size: 16px; font-weight: 600; }}
QLabel[role=heading] {{ font-weight: 600; color: {MUTED}; }}
QLabel[role=muted] {{ color: {MUTED}; }}
QLabel[role=badge] {{ background: #ffd066; border-radius: 5px; padding: 6px 12px; font-weight: 600; }}
QLabel[role=remark] {{ background: {PALE_AMBER}; border-radius: 6px; padding: 8px; }}
QLabel[tone=warning] {{ color: {AMBER}; }}
QFrame[role=card][tone=good] {{ background: {PALE_GREEN}; border-color: {GREEN}; }}
QFrame[role=card][tone=warning] {{ background: {PALE_AMBER}; border-color: {AMBER}; }}
QFrame[role=card][tone=bad] {{ background: {PALE_RED}; border-color: {RED}; }}
QPushButton {{ background: {PAPER}; border: 1px solid {FAINT}; border-radius: 6px; padding: 7px 12px; outline: 0; }}
QPushButton:hover, QPushButton:focus {{ background: {PALE_BLUE}; border-color: {BLUE}; }}
QPushButton[role=primary] {{ background: {BLUE}; border-color: {BLUE}; color: {PAPER}; font-weight: 600; }}
QPushButton[role=danger], QPushButton[role=stop] {{
    background: {RED}; border-color: {RED}; color: {PAPER}; font-weight: 600;
}}
QPushButton[role=primary]:focus, QPushButton[role=danger]:focus {{ border-color: {INK}; }}
QPushButton[role=stop] {{ font-size: 19px; padding: 13px 0; min-width: 338px; }}
QPushButton:pressed {{ background: {INK}; color: {PAPER}; }}
QPushButton:disabled {{ background: {DESK}; border-color: {LINE}; color: {FAINT}; }}
QPushButton[role=tab] {{
    background: none; border: none; border-bottom: 3px solid transparent; border-radius: 0;
    color: {MUTED}; font-size: 16px; font-weight: 600; padding: 10px 14px;
}}
QPushButton[role=tab]:hover, QPushButton[role=tab]:focus {{ background: {PALE_BLUE}; }}
QPushButton[role=tab][tone=chosen] {{ border-bottom-color: {BLUE}; color: {BLUE}; }}
QPushButton[role=card] {{ border-color: {LINE}; border-radius: 8px; padding: 0; }}
QPushButton[role=card]:hover, QPushButton[role=card]:focus {{ border-color: {BLUE}; }}
QPushButton[role=card]:pressed {{ background: {PALE_BLUE}; }}
QLabel[role=name] {{ font-weight: 600; }}
QLabel[role=hint] {{ color: {MUTED}; font-size: 12px; }}
QLabel[role=facts] {{ color: {BLUE}; font-size: 12px; font-weight: 600; }}
QLabel[role=fault] {{ background: {PALE_RED}; border-radius: 6px; padding: 8px; }}
QTabWidget::pane {{ background: {PAPER}; border: 1px solid {LINE}; border-radius: 8px; border-top-left-radius: 0; }}
QTabBar::tab {{ color: {MUTED}; font-weight: 600; padding: 8px 16px; border-bottom: 2px solid transparent; }}
QTabBar::tab:selected {{ background: {PAPER}; color: {BLUE}; border-bottom-color: {BLUE}; }}
QPlainTextEdit[role=field] {{ border: 1px solid {FAINT}; border-radius: 3px; }}
QPlainTextEdit[role=bare] {{ background: transparent; }}
QLineEdit {{ padding: 4px; }}
QComboBox, QDoubleSpinBox {{ min-height: 24px; }}
QTableWidget, QPlainTextEdit {{ border: none; background: {PAPER}; outline: 0; }}
QTableWidget::item {{ padding: 0 6px; }}
QTableWidget::item:selected {{ background: {PALE_BLUE}; color: {INK}; }}
QHeaderView {{ background: {PAPER}; }}
QTableCornerButton::section {{ background: {PAPER}; border: none; }}
QHeaderView::section {{
    background: {PAPER}; color: {MUTED}; border: none; border-bottom: 1px solid {LINE}; padding: 4px 8px;
}}
QProgressBar {{ background: {LINE}; border: none; border-radius: 3px; max-height: 6px; }}
QProgressBar::chunk {{ background: {BLUE}; border-radius: 3px; }}
"""


def dress(app: QApplication) -> None:
    """The same on a dark desktop as on a light one."""
    app.setStyle("Fusion")
    palette, role = QPalette(QColor(PAPER), QColor(DESK)), QPalette.ColorRole
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(each, QColor(INK))
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(FAINT))
    palette.setColor(role.Highlight, QColor(BLUE))
    palette.setColor(role.PlaceholderText, QColor(MUTED))
    app.setPalette(palette)
    app.setStyleSheet(SHEET)
