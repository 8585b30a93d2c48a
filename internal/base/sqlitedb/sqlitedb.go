// Package sqlitedb opens and migrates the program's SQLite files.
package sqlitedb

import (
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// InMemory is the path for a database that has no file.
const InMemory = ":memory:"

// ErrNewerFormat is the error for a file whose format is newer than the last migration.
var ErrNewerFormat = errors.New("the file is from a later release of webagentd")

// Open opens the database at path with one connection and pragmas. It creates a missing file and its directory,
// readable only by the user.
func Open(path string, pragmas ...string) (*sql.DB, error) {
	if path != InMemory {
		if err := createPrivateFile(path); err != nil {
			return nil, err
		}
	}
	dsn := url.URL{Scheme: "file", Opaque: url.PathEscape(path), RawQuery: url.Values{"_pragma": pragmas}.Encode()}
	db, err := sql.Open("sqlite", dsn.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	return db, nil
}

// createPrivateFile creates path with mode 0600 unless it exists. SQLite creates the journal with the same mode.
func createPrivateFile(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_RDWR, 0o600)
	if errors.Is(err, os.ErrExist) {
		return nil // closing another descriptor of an open database would drop its locks
	}
	if err != nil {
		return err
	}
	return file.Close()
}

// Migrate applies the migrations that db lacks. migrations[n] converts user_version n to n+1, in one transaction.
func Migrate(db *sql.DB, migrations []string) error {
	var version uint
	if err := db.QueryRow(`PRAGMA user_version`).Scan(&version); err != nil {
		return err
	}
	if version > uint(len(migrations)) {
		return ErrNewerFormat
	}
	if version == 0 { // setting auto_vacuum writes to the file, so it is skipped for an existing one
		if _, err := db.Exec(`PRAGMA auto_vacuum = FULL`); err != nil {
			return err
		}
	}
	for _, migration := range migrations[version:] {
		version++
		if _, err := db.Exec(fmt.Sprintf("BEGIN; %s; PRAGMA user_version = %d; COMMIT", migration, version)); err != nil {
			return err
		}
	}
	return nil
}

// Transact calls apply in a transaction of db, and rolls back if apply returns an error.
func Transact(db *sql.DB, apply func(*sql.Tx) error) error {
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if err := apply(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// IsRecoverable reports whether err is caused by a full, busy or failing disk, and not by the file's content.
func IsRecoverable(err error) bool {
	if sqliteErr, ok := errors.AsType[*sqlite.Error](err); ok {
		switch sqliteErr.Code() & 0xFF {
		case sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_BUSY, sqlite3.SQLITE_NOMEM:
			return true
		}
	}
	_, isPathError := errors.AsType[*os.PathError](err)
	return isPathError
}

// IsCorrupt reports whether err means that the file is corrupt or is not a database.
func IsCorrupt(err error) bool {
	sqliteErr, ok := errors.AsType[*sqlite.Error](err)
	return ok && (sqliteErr.Code()&0xFF == sqlite3.SQLITE_CORRUPT || sqliteErr.Code()&0xFF == sqlite3.SQLITE_NOTADB)
}
