package sql

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/topohost/topohost/adapters/internal/secure"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/unstable/retry"
)

// A target is the table that a component reads or writes.
type target struct {
	url, name *option.Value
	tls       secure.Options
	dialect   dialect // Nil if the URL is wrong.

	started  sync.Once
	startErr error
	db       *sql.DB
}

func (t *target) declareTarget(spec *option.Spec) {
	spec.Name(&t.url, "url", "The database: a postgres:// or mysql:// URL, or sqlite:PATH.").Required().Tolerate(nil).
		More("See [the forms of a URL](sql.md#databases).")
	spec.Name(&t.name, "table", "The table's name, with or without a schema and a dot.").Required().Tolerate(nil)
}

func (t *target) planTarget(plan *component.Plan) {
	if t.tls.Plan(plan); t.url == nil {
		return
	}
	d, err := parseURL(t.url, t.tls.Config)
	if err != nil {
		plan.Problem(t.url, urlHint, "this URL cannot be used: %v", err)
	} else if t.dialect = d; t.name != nil {
		_, own := d.split(t.name.Text)
		t.checkNames(plan, t.name.Part(own))
	}
}

// checkNames refuses those that a database would cut short.
func (t *target) checkNames(plan *component.Plan, names ...*option.Value) {
	for _, name := range names {
		if name.Text == "" || strings.ContainsRune(name.Text, 0) {
			plan.Problem(name, "", "%q cannot be a name in a database", name.Text)
		} else if t.dialect != nil && len(name.Text) > t.dialect.habits().maxNameBytes {
			plan.Problem(name, "", "the name %s is over this database's limit of %d bytes", name, t.dialect.habits().maxNameBytes)
		}
	}
}

func (t *target) explain(table string, err error) error {
	return fmt.Errorf("table %q at %s: %w", table, t.dialect.address(), err)
}

// start connects and makes a check, once in a run. It waits only for a database that says that it is busy.
func (t *target) start(ctx context.Context, a access, check func(*session) error) error {
	t.started.Do(func() {
		var err error
		if t.db, err = t.dialect.open(a); err == nil {
			t.db.SetMaxIdleConns(1024) // One for each task.
			t.db.SetConnMaxIdleTime(abandonedSeconds * time.Second / 2)
			err = retry.Every(50*time.Millisecond).While(ctx, retry.For(answerPatience, is[busy]), func() error { return t.session(ctx, check) })
		}
		if err != nil {
			t.startErr = t.explain(t.name.Text, err)
		}
	})
	return t.startErr
}

func (t *target) session(ctx context.Context, work func(*session) error) error {
	return inSession(ctx, t.dialect, t.db, work)
}

// Close implements io.Closer.
func (t *target) Close() error {
	if t.db != nil {
		_ = t.db.Close() // All is committed, so it does not matter if the server has gone.
	}
	return nil
}

// A mapping pairs columns with fields.
type mapping struct{ columns, fields []*option.Value }

var mappingShape = option.Either(option.SomeNames(), option.MapOf(option.AName())).Called("names or object")

// decode takes a list of names, which are those of both, or {"column": "field"}.
func (m *mapping) decode(v *option.Value) (err error) {
	if v.Kind != option.Object {
		m.columns, err = v.Names()
		m.fields = m.columns
		return err
	}
	var read mapping
	for _, entry := range v.Members {
		if entry.Value.Kind != option.String || entry.Value.Text == "" {
			return fmt.Errorf("must give column %s the name of a field, not %s", entry.Key, entry.Value)
		}
		read.columns, read.fields = append(read.columns, entry.Key), append(read.fields, entry.Value)
	}
	if *m = read; len(m.columns) == 0 {
		return errors.New("must name a column")
	}
	return nil
}
