package table

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	neturl "net/url"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/topohost/topohost/adapters/internal/hbase"
	"github.com/topohost/topohost/adapters/internal/hbase/rest"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/unstable/retry"
)

const local = "local"

// openStore connects to nothing yet.
func openStore(url string) (hbase.Store, error) {
	switch scheme, location, _ := strings.Cut(url, "://"); strings.ToLower(scheme) {
	case "hbase":
		return hbase.Open(location)
	case "hbase+http", "hbase+https":
		gateway, err := neturl.Parse(url)
		if err != nil {
			return nil, errors.Unwrap(err) // Without the URL, which could hold a password.
		}
		return rest.Open(gateway)
	}
	return nil, errors.New(`it is neither "local" nor a URL such as hbase://zookeeper:2181 or hbase+https://gateway:8080`)
}

// A target is the table that a component reads or writes.
type target struct {
	url, name *option.Value
	store     hbase.Store // Nil if it is local.

	probed   sync.Once
	probeErr error
}

// The names that HBase allows, so that a local table can move there.
var (
	tableName  = regexp.MustCompile(`^([\pL\pN_]+:)?[\pL\pN_][\pL\pN_.-]*$`)
	familyName = regexp.MustCompile(`^[^.:/\\\pC][^:/\\\pC]*$`)
)

const maxFamilyBytes = 127

func (t *target) declareTarget(spec *option.Spec) {
	spec.Name(&t.url, "store", "Where the table is: local, or the URL of an HBase.").Default(local).Tolerate(nil).
		More(`A URL is "hbase://[USER@]HOST[:PORT][,HOST…][/ZNODE]", or "hbase+http://HOST:PORT" for the REST gateway.`)
	spec.Name(&t.name, "table", "The table's name, with or without a namespace and a colon.").Required().Tolerate(nil)
}

func (t *target) planTarget(plan *component.Plan) {
	if t.name != nil && !tableName.MatchString(t.name.Text) {
		plan.Problem(t.name, `Use letters, digits, "_", "-" and ".", after a namespace and a colon if there is one.`, "%s cannot be the name of a table", t.name)
	}
	if t.url.Text != local {
		var err error
		if t.store, err = openStore(t.url.Text); err != nil {
			plan.Problem(t.url, "", "this store cannot be used: %v", err)
		}
	} else if plan.Clustered {
		plan.Problem(plan.At, `Give it a "store" that every host reaches, such as "hbase://zookeeper:2181".`,
			"it cannot run in a cluster, because a local table stays on one host's disk")
	}
}

func (t *target) isGateway() bool { return strings.HasPrefix(strings.ToLower(t.url.Text), "hbase+") }

// table returns the table's name as HBase spells it.
func (t *target) table() string { return canonical(t.name.Text) }

func canonical(table string) string { return strings.TrimPrefix(table, "default:") }

func (t *target) explain(err error) error {
	return fmt.Errorf("table %q at %s: %w", t.table(), t.url.Text, err)
}

// A need is what a component asks of its table.
type need struct {
	written, read []string // Families.
	create        []string // Those to make it with if it is missing, or nil.
}

const (
	// startPatience is how long a run waits for a cluster that answers but is not ready.
	startPatience = 12 * time.Second
	// creationPatience is how long a reader waits for a table that another bolt may be making.
	creationPatience = 6 * time.Second
)

// probe checks once in a run that the table can be used.
func (t *target) probe(ctx context.Context, n need) error {
	t.probed.Do(func() {
		if t.probeErr = t.awaitTable(ctx, n); errors.Is(t.probeErr, hbase.ErrNoTable) && n.written != nil && n.create == nil {
			t.probeErr = fmt.Errorf(`%w. Make it, or add "create": true`, t.probeErr)
		}
		if t.probeErr != nil {
			t.probeErr = t.explain(t.probeErr)
		}
	})
	return t.probeErr
}

func (t *target) awaitTable(ctx context.Context, n need) error {
	ctx, cancel := context.WithTimeoutCause(ctx, startPatience, fmt.Errorf("it gave no answer for %s", startPatience))
	defer cancel()
	mayBeMade := retry.For(creationPatience, func(error) bool { return n.written == nil })
	mayPass := func(err error) bool {
		if errors.Is(err, hbase.ErrNoTable) && n.create == nil {
			return mayBeMade(err)
		}
		return !errors.Is(err, hbase.ErrRefused)
	}
	return retry.Every(100*time.Millisecond).While(ctx, mayPass, func() error { return t.tryTable(ctx, n) })
}

// tryTable starts to make the table if it is missing and should be made.
func (t *target) tryTable(ctx context.Context, n need) (err error) {
	if n.written != nil {
		err = t.store.Probe(ctx, t.table(), n.written, true)
	}
	if n.read != nil && err == nil {
		err = t.store.Probe(ctx, t.table(), n.read, false)
	}
	if errors.Is(err, hbase.ErrNoTable) && n.create != nil {
		return cmp.Or(t.store.Create(ctx, t.table(), n.create), errors.New("it is still being made"))
	}
	return err
}

// Close implements io.Closer.
func (t *target) Close() error {
	if t.store == nil {
		return nil
	}
	return t.store.Close()
}
