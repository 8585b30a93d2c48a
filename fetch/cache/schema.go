package cache

// migrations[n] upgrades a file from format n, its user_version, to n+1. Never edit a released migration: append one
// when the tables, the page encoding or the index terms change.
var migrations = []string{schemaV1, schemaV2}

// Bodies are in a separate table, so that revalidating or accessing a page does not rewrite its body.
const schemaV1 = `
CREATE TABLE pages (
	id      INTEGER PRIMARY KEY AUTOINCREMENT,
	key     BLOB NOT NULL UNIQUE,
	landing BLOB NOT NULL,
	shelf   BLOB NOT NULL,
	used    INTEGER NOT NULL,
	backlog INTEGER NOT NULL, -- bytes that wait to be indexed
	sum     BLOB NOT NULL,
	entry   BLOB NOT NULL
);
CREATE INDEX pages_by_use ON pages (used);
CREATE INDEX pages_by_landing ON pages (landing);
CREATE INDEX pages_to_index ON pages (id, backlog) WHERE backlog > 0;
CREATE TABLE bodies (id INTEGER PRIMARY KEY, body BLOB NOT NULL);
CREATE VIRTUAL TABLE terms USING fts5 (title, text, content='', contentless_delete=1, tokenize="ascii tokenchars '_+#.'");
`

// A format 1 row has a NULL url until upgradePages has processed it.
const schemaV2 = `
ALTER TABLE pages RENAME COLUMN shelf TO namespace;
ALTER TABLE pages ADD COLUMN url TEXT;
ALTER TABLE pages ADD COLUMN format INTEGER NOT NULL DEFAULT 1;
CREATE INDEX pages_of_format_1 ON pages (url) WHERE format = 1;
`
