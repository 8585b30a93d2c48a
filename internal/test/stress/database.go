package main

import (
	"database/sql"
	"fmt"

	_ "modernc.org/sqlite" // registers the sqlite driver

	"webagentd/internal/test/testkit"
)

// checkDatabase runs SQLite's integrity check on the database at path. name identifies it in the output.
func (r *stressRun) checkDatabase(name, path string) {
	db, err := sql.Open("sqlite", "file:"+path+"?mode=rw")
	testkit.RequireNoError(r.t, err)
	defer db.Close()
	var result string
	testkit.RequireNoError(r.t, db.QueryRow("PRAGMA integrity_check").Scan(&result))
	fmt.Printf("the integrity check of %s: %s\n", name, result)
	if result != "ok" {
		r.t.Errorf("%s is corrupt", name)
	}
}
