"""Journals as format 1 wrote them."""

import json
import sqlite3
from contextlib import closing

ADDED = {"agree", "identity", "enrolment", "study", "model_hashes", "erase", "found", "person"}


def as_format_1(journal, change=lambda text: text):
    """`change` may rewrite each entry's JSON."""

    def without_added(detail):
        kept = json.loads(detail, object_hook=lambda table: {k: v for k, v in table.items() if k not in ADDED})
        for block in kept.get("blocks", ()):
            block["paths"] = [trial["path"] for trial in block.pop("trials")]
        return change(json.dumps(kept))

    with closing(sqlite3.connect(journal.file)) as database:
        database.create_function("without_added", 1, without_added)
        database.executescript(
            """
            DROP TRIGGER no_update;
            UPDATE entries SET detail = without_added(detail);
            ALTER TABLE entries DROP COLUMN format;
            ALTER TABLE entries DROP COLUMN crc32;
            PRAGMA user_version = 1;
            """
        )
