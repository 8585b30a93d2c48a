package sqlitedb

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestMigrateIsAtomicAndRefusesNewerFormats(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a directory?", "data#1.db")
	db, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	migrations := []string{`CREATE TABLE a (x)`, `CREATE TABLE b (x)`}
	if err := Migrate(db, []string{migrations[0], migrations[1] + `; NONSENSE`}); err == nil || IsRecoverable(err) {
		t.Fatalf("an invalid migration returned %v", err)
	}
	db.Close()
	if db, err = Open(path); err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if err := Migrate(db, migrations); err != nil {
		t.Errorf("the invalid migration was not rolled back: %v", err)
	}
	if err := Migrate(db, migrations[:1]); !errors.Is(err, ErrNewerFormat) {
		t.Errorf("an earlier release got %v", err)
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file is %v, %v", info, err)
	}
}
