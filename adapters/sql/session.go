package sql

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"time"

	"github.com/topohost/topohost/host/unstable/retry"
)

const (
	// answerPatience is how long a connection, or at first a statement, may take.
	answerPatience = 10 * time.Second
	// abandonedSeconds is how long the server keeps the locks of a host that has gone silent.
	abandonedSeconds = 60
)

// A session is one connection for one piece of work. Its errors have been judged.
type session struct {
	dialect
	ctx      context.Context
	conn     *sql.Conn
	patience time.Duration // For each statement.
	prepared map[string]*sql.Stmt
}

// A silence is a database that has not answered in time.
type silence time.Duration

func (s silence) Error() string { return fmt.Sprintf("it gave no answer for %s", time.Duration(s)) }

// inSession lends work a connection. If work fails that is closed, which ends any transaction.
func inSession(ctx context.Context, d dialect, db *sql.DB, work func(*session) error) error {
	s := &session{dialect: d, ctx: ctx, patience: answerPatience, prepared: map[string]*sql.Stmt{}}
	if err := s.timed(func(ctx context.Context) (err error) {
		s.conn, err = db.Conn(ctx)
		return err
	}); err != nil {
		return err
	}
	defer s.conn.Close()
	err := work(s)
	if s.unprepare(); err != nil {
		_ = s.conn.Raw(func(any) error { return driver.ErrBadConn }) // It returns that error.
	}
	return err
}

func (s *session) timed(call func(context.Context) error) error {
	ctx, cancel := context.WithTimeoutCause(s.ctx, s.patience, silence(s.patience))
	defer cancel()
	if err := call(ctx); err == nil {
		return nil
	} else if ctx.Err() == nil {
		return s.judge(err)
	}
	return context.Cause(ctx)
}

// exec runs statements that have no parameters, until one fails.
func (s *session) exec(statements ...string) (err error) {
	for i := 0; i < len(statements) && err == nil; i++ {
		err = s.timed(func(ctx context.Context) error {
			_, err := s.conn.ExecContext(ctx, statements[i])
			return err
		})
	}
	return err
}

// change runs a statement that is likely to come again.
func (s *session) change(statement string, args ...any) error {
	const maxPrepared = 32
	return s.timed(func(ctx context.Context) (err error) {
		prepared := s.prepared[statement]
		if prepared == nil {
			if len(s.prepared) == maxPrepared {
				s.unprepare()
			}
			if prepared, err = s.conn.PrepareContext(ctx, statement); err != nil {
				return err
			}
			s.prepared[statement] = prepared
		}
		_, err = prepared.ExecContext(ctx, args...)
		return err
	})
}

func (s *session) unprepare() {
	for _, prepared := range s.prepared {
		_ = prepared.Close() // If the connection is broken, the next statement says so.
	}
	clear(s.prepared)
}

// query visits the rows of a result. It reuses the slice, but not the values.
func query[T any](s *session, statement string, args []any, visit func(values []T)) error {
	return s.timed(func(ctx context.Context) error {
		rows, err := s.conn.QueryContext(ctx, statement, args...)
		if err != nil {
			return err
		}
		defer rows.Close()
		names, err := rows.Columns()
		values, places := make([]T, len(names)), make([]any, len(names))
		for i := range values {
			places[i] = &values[i]
		}
		for err == nil && rows.Next() {
			if err = rows.Scan(places...); err == nil {
				visit(values)
			}
		}
		if err != nil {
			return err
		}
		return rows.Err()
	})
}

// texts returns a small result, in which null is empty.
func (s *session) texts(statement string, args ...any) (rows [][]string, err error) {
	err = query(s, statement, args, func(values []sql.NullString) {
		row := make([]string, len(values))
		for i, v := range values {
			row[i] = v.String
		}
		rows = append(rows, row)
	})
	return rows, err
}

// A pace gives statements twice the time after one has run out of it, so that slow ones get through in the end.
type pace struct{ timeouts int }

func (p *pace) run(s *session, work func() error) error {
	s.patience = retry.Backoff{First: answerPatience, Longest: answerPatience << 9}.After(1 + p.timeouts)
	err := work()
	if s.patience = answerPatience; is[silence](err) {
		p.timeouts++
	} else if err == nil {
		p.timeouts = 0
	}
	return err
}
