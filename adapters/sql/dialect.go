package sql

import (
	"crypto/tls"
	"database/sql"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/topohost/topohost/host/option"
)

// A dialect is one database, and the SQL that it speaks.
type dialect interface {
	// address tells databases apart, and has no password.
	address() string
	habits() *habits
	open(access) (*sql.DB, error)
	// split parts a name into its schema, which may be empty, and the table's own name.
	split(name string) (schema, table string)
	// describe returns nil for a table that is missing.
	describe(s *session, name string) (*table, error)
	// tables lists those beside the one of this name.
	tables(s *session, name string) ([][]string, error)
	// definition is what follows CREATE TABLE and the name.
	definition(s *session, columns []*column, key []int) (string, error)
	// upsert is what follows the rows of an INSERT.
	upsert(l *layout) string
	// search selects, for each of n keys, its index and then the columns of any row that has it.
	search(t *table, key, columns []*column, n int) string
	// judge returns an error of the driver in plain words, as a refusal or as busy if it is one.
	judge(err error) error
}

// habits are the plain facts of a dialect.
type habits struct {
	quoteMark    string
	maxNameBytes int
	// A statement has at most this many parameters, and a search at most this many keys.
	parameters, searchKeys int
	begin                  []string
	// beginCurrent takes the place of begin where a query after an insert could miss what was committed before that insert.
	beginCurrent []string
	// numbered says that parameters are $1, $2 and so on.
	numbered bool
	// onlyText says that every value but bytes is sent as text.
	onlyText bool
	// zone follows a time, which is in UTC.
	zone          string
	nan, infinity bool // Whether floats can be those.
	unsigned      bool // Whether whole numbers can be above 63 bits.
}

func (h *habits) quote(name string) string {
	return h.quoteMark + strings.ReplaceAll(name, h.quoteMark, h.quoteMark+h.quoteMark) + h.quoteMark
}

func (h *habits) qualify(schema, name string) string {
	if schema == "" {
		return h.quote(name)
	}
	return h.quote(schema) + "." + h.quote(name)
}

// access is what a component does with a database.
type access uint8

const (
	reading access = iota
	writing
	creating
)

// A refusal is the fault of some value in a statement.
type refusal struct{ error }

// A busy database will soon be ready.
type busy struct{ error }

func is[E error](err error) bool {
	_, found := errors.AsType[E](err)
	return found
}

// serverSchemas is for a dialect whose tables may be named SCHEMA.TABLE.
type serverSchemas struct{}

func (serverSchemas) split(name string) (schema, table string) {
	if schema, table, found := strings.Cut(name, "."); found {
		return schema, table
	}
	return "", name
}

const urlHint = `Write "postgres://USER:PASSWORD@HOST/DATABASE", "mysql://USER:PASSWORD@HOST/DATABASE" or "sqlite:PATH".`

// parseURL connects to nothing. Its errors quote no part that could be a password.
func parseURL(given *option.Value, secured *tls.Config) (dialect, error) {
	scheme, rest, _ := strings.Cut(given.Text, ":")
	if scheme == "sqlite" {
		return newSQLite(&option.Value{Text: rest, Base: given.Base}, secured)
	} else if !slices.Contains([]string{"postgres", "postgresql", "mysql", "mariadb"}, scheme) || !strings.HasPrefix(rest, "//") {
		return nil, errors.New("it names no kind of database that is known")
	}
	parsed, err := url.Parse(given.Text)
	if err != nil || strings.Contains(parsed.Path, "@") || strings.Contains(given.Text, "#") ||
		(parsed.User == nil || parsed.Path == "") && strings.Contains(parsed.RawQuery, "@") {
		return nil, errors.New(`it is not well formed. In a user or a password, write "/", "?", "#", "%" and a space as %2F, %3F, %23, %25 and %20`)
	} else if strings.HasPrefix(scheme, "postgres") {
		return newPostgres(parsed.String(), secured) // That escapes an "@" in the password, where the driver would start the host.
	}
	return newMySQL(parsed, secured)
}
