package sql

import (
	"crypto/tls"
	"database/sql"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/topohost/topohost/host/option"
)

type sqLite struct{ path string }

// A statement costs no round trip, and a long one is slow to prepare.
var sqLiteHabits = habits{quoteMark: `"`, maxNameBytes: 1024, parameters: 1024, searchKeys: 256, infinity: true, begin: []string{"BEGIN IMMEDIATE"}}

func (*sqLite) habits() *habits { return &sqLiteHabits }

func newSQLite(path *option.Value, secured *tls.Config) (dialect, error) {
	if strings.HasPrefix(path.Text, "///") && !strings.HasPrefix(path.Text, "////") {
		return nil, errors.New(`"sqlite:///" starts a relative path for some programs and an absolute one for others. Leave out two slashes, or all three`)
	} else if path.Text = strings.TrimPrefix(path.Text, "//"); path.Text == "" || path.Text == ":memory:" {
		return nil, errors.New("it names no file")
	} else if secured != nil {
		return nil, errors.New(`a file has no use for "tls"`)
	}
	absolute, err := filepath.Abs(path.Path())
	return &sqLite{absolute}, err
}

func (l *sqLite) address() string { return "sqlite:" + l.path }

func (*sqLite) split(name string) (schema, table string) { return "", name }

func (l *sqLite) open(a access) (*sql.DB, error) {
	// Without _dqs, the quoted name of a column that has been dropped would be taken for text.
	settings := url.Values{"mode": {"rw"}, "_dqs": {"false"}, "_pragma": {"busy_timeout(5000)"}}
	if a == reading {
		settings.Add("_pragma", "query_only(true)")
	} else { // With the log, others can read during a write.
		settings["_pragma"] = append(settings["_pragma"], "journal_mode(wal)", "synchronous(full)", "cache_size(-32000)")
	}
	_, err := os.Stat(l.path)
	if a == creating {
		settings.Set("mode", "rwc")
		err = os.MkdirAll(filepath.Dir(l.path), 0o777)
	} else if errors.Is(err, os.ErrNotExist) && a == writing {
		err = errors.New("there is no such file." + createAdvice)
	} else if errors.Is(err, os.ErrNotExist) {
		err = errors.New("there is no such file")
	}
	if err != nil {
		return nil, err
	}
	return sql.Open("sqlite", (&url.URL{Scheme: "file", Path: l.path, RawQuery: settings.Encode()}).String())
}

const (
	sqLiteColumns = `SELECT name, type, "notnull" AND dflt_value IS NULL AND NOT hidden, hidden, pk FROM pragma_table_xinfo(?)`
	sqLiteUniques = `SELECT l.name, i.name FROM pragma_index_list(?) l, pragma_index_info(l.name) i WHERE l."unique" AND NOT l.partial AND l.origin <> 'pk'`
)

func (*sqLite) describe(s *session, name string) (*table, error) {
	rows, err := s.texts(sqLiteColumns, name)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	t := &table{quoted: sqLiteHabits.quote(name), maxRowBytes: 256 << 20}
	var primary [][]string
	for _, row := range rows {
		// The plus keeps the driver from parsing what is declared as a time.
		c := &column{name: row[0], declared: row[1], kind: sqLiteKind(row[1]), required: row[2] == "1", computed: row[3] != "0", reading: "+%s"}
		if t.columns = append(t.columns, c); row[4] != "0" {
			primary = append(primary, []string{"", c.name})
			c.required = c.required && !strings.EqualFold(c.declared, "integer") // Such a key may number itself.
		}
	}
	rows, err = s.texts(sqLiteUniques, name)
	t.setUniques(append(primary, rows...))
	return t, err
}

// sqLiteKind goes by what a type's name has in it, as SQLite does.
func sqLiteKind(declared string) kind {
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(strings.ToUpper(declared), part) })
	}
	switch {
	case has("JSON"):
		return jsonKind
	case has("BOOL"):
		return boolKind
	case has("DATETIME", "TIMESTAMP"):
		return timeKind
	case has("DATE"):
		return dateKind
	case has("DECIMAL", "NUMERIC"):
		return decimalKind
	case has("INT") && !has("POINT", "INTERVAL"):
		return intKind
	case has("CHAR", "CLOB", "TEXT"):
		return textKind
	case has("BLOB"):
		return bytesKind
	case has("REAL", "FLOA", "DOUBLE"):
		return floatKind
	}
	return anyKind
}

func (*sqLite) tables(s *session, _ string) ([][]string, error) {
	return s.texts(`SELECT name FROM sqlite_schema WHERE type IN ('table', 'view')`)
}

// With TEXT in its type, a column keeps all the digits of a number.
var sqLiteTypes = map[kind]string{
	textKind: "TEXT", intKind: "INTEGER", floatKind: "REAL", decimalKind: "DECIMAL TEXT", boolKind: "BOOLEAN",
	bytesKind: "BLOB", timeKind: "TIMESTAMP", dateKind: "DATE", jsonKind: "JSON TEXT",
}

func (*sqLite) definition(_ *session, columns []*column, key []int) (string, error) {
	return sqLiteHabits.definitionOf(columns, key, func(k kind, _ bool) string { return sqLiteTypes[k] }), nil
}

func (*sqLite) upsert(l *layout) string { return sqLiteHabits.onConflict(l) }

func (*sqLite) search(t *table, key, columns []*column, n int) string {
	return sqLiteHabits.joinedSearch(t, key, columns, n)
}

var sqLiteNoise = regexp.MustCompile(`^(constraint failed|SQL logic error): | \(\d+\)( \(SQLITE_BUSY\))?$`)

func (*sqLite) judge(err error) error {
	e, fromEngine := errors.AsType[*sqlite.Error](err)
	if !fromEngine {
		return err
	}
	plain := errors.New(sqLiteNoise.ReplaceAllString(e.Error(), ""))
	switch code := e.Code() & 0xff; {
	case code == codes.SQLITE_BUSY:
		return busy{plain}
	case code == codes.SQLITE_CONSTRAINT || code == codes.SQLITE_MISMATCH || code == codes.SQLITE_TOOBIG,
		plain.Error() == "malformed JSON" || plain.Error() == "integer overflow": // Of a check or a computed column.
		return refusal{plain}
	}
	return plain
}
