package cache

import "database/sql"

// sqlExecutor is the method set that *sql.DB, *sql.Tx and *preparingTx have in common.
type sqlExecutor interface {
	QueryRow(query string, args ...any) *sql.Row
	Exec(query string, args ...any) (sql.Result, error)
}

// preparingTx is a transaction that compiles each distinct query once. The statements are closed with tx.
type preparingTx struct {
	tx                *sql.Tx
	statementsByQuery map[string]*sql.Stmt
}

func newPreparingTx(tx *sql.Tx) *preparingTx {
	return &preparingTx{tx: tx, statementsByQuery: map[string]*sql.Stmt{}}
}

func (p *preparingTx) prepareStatement(query string) (statement *sql.Stmt, err error) {
	if statement = p.statementsByQuery[query]; statement == nil {
		statement, err = p.tx.Prepare(query)
		p.statementsByQuery[query] = statement
	}
	return statement, err
}

// QueryRow runs query with args, and returns its first row.
func (p *preparingTx) QueryRow(query string, args ...any) *sql.Row {
	statement, err := p.prepareStatement(query)
	if err != nil {
		return p.tx.QueryRow(query, args...) // only database/sql can construct a Row that contains the error
	}
	return statement.QueryRow(args...)
}

// Exec runs query with args.
func (p *preparingTx) Exec(query string, args ...any) (sql.Result, error) {
	statement, err := p.prepareStatement(query)
	if err != nil {
		return nil, err
	}
	return statement.Exec(args...)
}
