package sql

import (
	"cmp"
	"crypto/tls"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

type postgres struct {
	serverSchemas
	config *pgx.ConnConfig
}

var postgresHabits = habits{
	quoteMark: `"`, maxNameBytes: 63, parameters: 16_384, searchKeys: 1024,
	// The driver would refuse some numbers itself, with errors that cannot be told from an outage.
	numbered: true, onlyText: true, zone: "+00", nan: true, infinity: true, unsigned: true,
	begin:        []string{"BEGIN; " + postgresSettings},
	beginCurrent: []string{"BEGIN ISOLATION LEVEL READ COMMITTED; " + postgresSettings},
}

var postgresSettings = "SET CONSTRAINTS ALL IMMEDIATE; " + // At the commit it is too late to find the row.
	"SET LOCAL idle_in_transaction_session_timeout = " + strconv.Itoa(1000*abandonedSeconds) + "; " +
	"SELECT set_config('synchronous_commit', 'local', true) WHERE current_setting('synchronous_commit') = 'off'"

func (*postgres) habits() *habits { return &postgresHabits }

func newPostgres(url string, secured *tls.Config) (dialect, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil {
		return nil, cmp.Or(errors.Unwrap(err), errors.New("its settings are wrong")) // The outer error has the URL.
	}
	config.DefaultQueryExecMode = pgx.QueryExecModeExec // No statement outlives a change of its table.
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "topohost")
	config.RuntimeParams["client_encoding"] = "UTF8"
	if secured != nil {
		forHost := func(host string) *tls.Config {
			own := secured.Clone()
			own.ServerName = cmp.Or(own.ServerName, host)
			return own
		}
		config.TLSConfig = forHost(config.Host)
		for _, other := range config.Fallbacks {
			other.TLSConfig = forHost(other.Host)
		}
	}
	return &postgres{config: config}, nil
}

func (p *postgres) address() string {
	return fmt.Sprintf("postgres://%s/%s", net.JoinHostPort(p.config.Host, strconv.Itoa(int(p.config.Port))), cmp.Or(p.config.Database, p.config.User))
}

func (p *postgres) open(access) (*sql.DB, error) { return stdlib.OpenDB(*p.config), nil }

var postgresKinds = map[string]kind{
	"int2": intKind, "int4": intKind, "int8": intKind, "float4": floatKind, "float8": floatKind, "numeric": decimalKind, "bool": boolKind,
	"text": textKind, "varchar": textKind, "bpchar": textKind, "citext": textKind, "bytea": bytesKind, "json": jsonKind, "jsonb": jsonKind,
	"timestamp": timeKind, "timestamptz": timeKind, "date": dateKind,
}

const (
	postgresColumns = `SELECT a.attname, format_type(a.atttypid, a.atttypmod), base.typname, base.typcategory, format_type(base.oid, -1),
		a.attnotnull AND NOT a.atthasdef AND a.attidentity = '' AND own.typdefault IS NULL
			AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = a.attrelid AND NOT tgisinternal)
		FROM pg_attribute a JOIN pg_type own ON own.oid = a.atttypid
		JOIN pg_type base ON base.oid = CASE own.typtype WHEN 'd' THEN own.typbasetype ELSE own.oid END
		WHERE a.attrelid = $1::regclass AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum`
	// An upsert cannot use a deferrable constraint, so that is spelt to match no key.
	postgresUniques = `SELECT i.indexrelid::text, a.attname || CASE WHEN i.indimmediate THEN '' ELSE ' DEFERRABLE' END
		FROM pg_index i JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = ANY (i.indkey[0:i.indnkeyatts - 1])
		WHERE i.indrelid = $1::regclass AND i.indisunique AND i.indpred IS NULL AND i.indexprs IS NULL ORDER BY i.indexrelid, a.attnum`
)

// describe takes the name in lower case too, as PostgreSQL does with one that is not quoted.
func (p *postgres) describe(s *session, name string) (*table, error) {
	quoted := postgresHabits.qualify(p.split(name))
	found, err := s.texts(`SELECT oid::regclass::text, relkind = 'f', (SELECT nspname FROM pg_namespace WHERE oid = relnamespace)
		FROM pg_class WHERE oid = coalesce(to_regclass($1), to_regclass($2))`, quoted, strings.ToLower(quoted))
	if err != nil || len(found) == 0 {
		return nil, err
	}
	t := &table{quoted: found[0][0], schema: found[0][2], maxRowBytes: 256 << 20}
	if found[0][1] == "true" {
		t.unsafe = "it is a foreign table, whose writes may outlast a transaction that fails"
	}
	rows, err := s.texts(postgresColumns, t.quoted)
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		c := &column{name: row[0], declared: row[1], kind: postgresKinds[row[2]], cast: "::" + row[4], required: row[5] == "true", reading: "%s::text"}
		switch {
		case row[3] == "A":
			c.kind, c.reading = arrayKind, "to_json(%s)::text"
		case c.kind == timeKind || c.kind == dateKind:
			c.reading = "to_json(%s) #>> '{}'" // That is ISO 8601, whatever the DateStyle.
		case c.kind == bytesKind:
			c.reading = "%s"
		case c.kind == intKind:
			c.cast = "::bigint"
		}
		t.columns = append(t.columns, c)
	}
	rows, err = s.texts(postgresUniques, t.quoted)
	t.setUniques(rows)
	return t, err
}

func (p *postgres) tables(s *session, name string) ([][]string, error) {
	schema, _ := p.split(name)
	return s.texts(`SELECT table_name FROM information_schema.tables WHERE table_schema = $1 OR $1 = '' AND table_schema = ANY (current_schemas(false))`, schema)
}

var postgresTypes = map[kind]string{
	textKind: "text", intKind: "bigint", floatKind: "double precision", decimalKind: "numeric", boolKind: "boolean",
	bytesKind: "bytea", timeKind: "timestamptz", dateKind: "date", jsonKind: "jsonb",
}

func (*postgres) definition(_ *session, columns []*column, key []int) (string, error) {
	return postgresHabits.definitionOf(columns, key, func(k kind, _ bool) string { return postgresTypes[k] }), nil
}

func (*postgres) upsert(l *layout) string { return postgresHabits.onConflict(l) }

func (*postgres) search(t *table, key, columns []*column, n int) string {
	return postgresHabits.joinedSearch(t, key, columns, n)
}

// postgresRefusals are the classes of errors about rows: two with one key, bad data, a broken
// constraint, a trigger's conflict, a view's check, a value too large for an index, and a trigger's own.
var postgresRefusals = []string{"21", "22", "23", "27", "44", "54", "P0"}

func (*postgres) judge(err error) error {
	e, fromServer := errors.AsType[*pgconn.PgError](err)
	if !fromServer {
		if plain, found := errors.AsType[*tls.CertificateVerificationError](err); found {
			return plain
		} else if plain, found := errors.AsType[*net.OpError](err); found {
			return plain // The driver lists each attempt.
		} else if isForeign(err) {
			return errors.New("what listens there does not answer as PostgreSQL does; check the port, and that the URL starts with the right kind of database")
		}
		return err
	}
	plain := errors.New(e.Message)
	if e.Detail != "" && !strings.HasPrefix(e.Detail, "Failing row") {
		plain = fmt.Errorf("%s: %s", e.Message, strings.TrimSuffix(e.Detail, "."))
	}
	const cannotConnectNow, rowSecurity, raised = "57P03", "ExecWithCheckOptions", "exec_stmt_raise"
	switch {
	case e.Code == cannotConnectNow:
		return busy{plain}
	case len(e.Code) > 2 && slices.Contains(postgresRefusals, e.Code[:2]),
		e.Routine == rowSecurity || e.Routine == raised,
		strings.Contains(e.Where, "portal parameter $"): // A type may refuse its input with any code.
		return refusal{plain}
	}
	return plain
}

// isForeign reports whether the driver could make nothing of the answer to its greeting. It tells that only in words, of which some are garbled.
func isForeign(err error) bool {
	text := err.Error()
	return is[*pgconn.ConnectError](err) && (strings.Contains(text, "received unexpected message") || strings.Contains(text, "failed to receive message"))
}
