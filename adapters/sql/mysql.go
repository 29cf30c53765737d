package sql

import (
	"cmp"
	"crypto/tls"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-sql-driver/mysql"
)

// mySQL is also MariaDB.
type mySQL struct {
	serverSchemas
	config *mysql.Config
}

var mySQLHabits = habits{quoteMark: "`", maxNameBytes: 3 * 64, parameters: 16_384, searchKeys: 64, unsigned: true, begin: []string{"BEGIN"}}

func (*mySQL) habits() *habits { return &mySQLHabits }

func newMySQL(u *url.URL, secured *tls.Config) (dialect, error) {
	config, settings := mysql.NewConfig(), u.Query()
	config.User, config.DBName = u.User.Username(), strings.TrimPrefix(u.Path, "/")
	config.Passwd, _ = u.User.Password()
	config.Net, config.Addr = "tcp", net.JoinHostPort(cmp.Or(u.Hostname(), "localhost"), cmp.Or(u.Port(), "3306"))
	if settings.Has("socket") {
		config.Net, config.Addr = "unix", settings.Get("socket")
	}
	if settings.Del("socket"); len(settings) > 0 {
		return nil, errors.New(`its only setting is "socket". Text is always utf8mb4, and TLS is set with the option "tls"`)
	} else if config.DBName == "" {
		return nil, errors.New("it names no database")
	}
	if config.TLS = secured.Clone(); secured == nil {
		config.TLSConfig = "preferred"
	}
	config.Logger, config.MaxAllowedPacket = new(mysql.NopLogger), 1<<30 // Statements keep to the server's own limit.
	config.Params = map[string]string{
		// Otherwise a value that does not fit is cut, and an ID of 0 is replaced.
		"sql_mode": "'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION'", "autocommit": "1",
		"time_zone": "'+00:00'", "wait_timeout": strconv.Itoa(abandonedSeconds),
	}
	return &mySQL{config: config}, config.Apply(mysql.Charset("utf8mb4", ""))
}

func (m *mySQL) address() string { return "mysql://" + m.config.Addr + "/" + m.config.DBName }

func (m *mySQL) open(access) (*sql.DB, error) {
	connector, err := mysql.NewConnector(m.config)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector), nil
}

const (
	mySQLTable = `SELECT t.table_name, t.engine, e.transactions, @@max_allowed_packet FROM information_schema.tables t
		LEFT JOIN information_schema.engines e ON e.engine = t.engine WHERE t.table_schema = ? AND t.table_name = ?`
	mySQLColumns = `SELECT column_name, column_type, data_type, is_nullable = 'NO' AND column_default IS NULL AND extra IN ('', 'INVISIBLE'), extra
		FROM information_schema.columns WHERE table_schema = ? AND table_name = ? ORDER BY ordinal_position`
	mySQLUniques = `SELECT index_name, column_name FROM information_schema.statistics
		WHERE table_schema = ? AND table_name = ? AND non_unique = 0 ORDER BY index_name, seq_in_index`
	mySQLTriggers = `SELECT trigger_name FROM information_schema.triggers WHERE event_object_schema = ? AND event_object_table = ?`
	// In MariaDB, JSON is LONGTEXT with a check.
	mariaDBChecks = `SELECT check_clause FROM information_schema.check_constraints WHERE constraint_schema = ? AND table_name = ?`
)

func (m *mySQL) describe(s *session, name string) (*table, error) {
	schema, own := m.split(name)
	schema = cmp.Or(schema, m.config.DBName)
	found, err := s.texts(mySQLTable, schema, own)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	packet, _ := strconv.Atoi(found[0][3])
	t := &table{quoted: mySQLHabits.qualify(schema, found[0][0]), maxRowBytes: packet - 1024}
	if engine := found[0][1]; engine == "" {
		t.unsafe = "it is a view, whose tables may have no transactions"
	} else if found[0][2] != "YES" {
		t.unsafe = fmt.Sprintf("its engine %s has no transactions. Change that with ALTER TABLE %s ENGINE=InnoDB", engine, t.quoted)
	}
	var results [3][][]string
	for i, query := range []string{mySQLColumns, mySQLUniques, mySQLTriggers} {
		if results[i], err = s.texts(query, schema, own); err != nil {
			return nil, err
		}
	}
	var checks [][]string
	if slices.ContainsFunc(results[0], func(row []string) bool { return row[2] == "longtext" }) {
		checks, err = s.texts(mariaDBChecks, schema, own)
		if _, lacksThem := errors.AsType[mySQLError](err); err != nil && !lacksThem {
			return nil, err
		}
	}
	for _, row := range results[0] {
		c := &column{name: row[0], declared: row[1], kind: mySQLKind(row[1], row[2]), required: row[3] == "1" && len(results[2]) == 0, reading: "%s"}
		c.computed = strings.Contains(row[4], "VIRTUAL GENERATED") || strings.Contains(row[4], "STORED GENERATED")
		if slices.Contains(slices.Concat(checks...), "json_valid("+mySQLHabits.quote(c.name)+")") {
			c.kind, c.declared = jsonKind, "json"
		} else if row[2] == "bit" {
			c.reading = "%s + 0"
		} else if c.declared == mySQLTypes[decimalKind] { // Its zeros were not in the value.
			c.reading = "TRIM(TRAILING '.' FROM TRIM(TRAILING '0' FROM %s))"
		}
		t.columns = append(t.columns, c)
	}
	t.setUniques(results[1])
	return t, nil
}

func mySQLKind(full, plain string) kind {
	switch {
	case full == "tinyint(1)" || full == "bit(1)":
		return boolKind
	case strings.HasSuffix(plain, "int") && !strings.HasSuffix(plain, "point") || plain == "bit":
		return intKind
	case strings.HasSuffix(plain, "char") || strings.HasSuffix(plain, "text") || plain == "set":
		return textKind
	case strings.HasSuffix(plain, "binary") || strings.HasSuffix(plain, "blob"):
		return bytesKind
	}
	return map[string]kind{
		"float": floatKind, "double": floatKind, "decimal": decimalKind, "json": jsonKind, "datetime": timeKind, "timestamp": timeKind, "date": dateKind,
	}[plain]
}

func (m *mySQL) tables(s *session, name string) ([][]string, error) {
	schema, _ := m.split(name)
	return s.texts(`SELECT table_name FROM information_schema.tables WHERE table_schema = ?`, cmp.Or(schema, m.config.DBName))
}

var mySQLTypes = map[kind]string{
	textKind: "longtext", intKind: "bigint", floatKind: "double", decimalKind: "decimal(65,30)", boolKind: "boolean",
	bytesKind: "longblob", timeKind: "datetime(6)", dateKind: "date", jsonKind: "json",
}

// definition chooses a collation under which keys that differ, if only in case or in spaces, are different.
func (*mySQL) definition(s *session, columns []*column, key []int) (string, error) {
	collations, err := s.texts(`SELECT collation_name FROM information_schema.collations WHERE collation_name IN ('utf8mb4_nopad_bin', 'utf8mb4_0900_bin')`)
	collation := append(slices.Concat(collations...), "utf8mb4_bin")[0]
	return mySQLHabits.definitionOf(columns, key, func(k kind, inKey bool) string {
		const indexCharacters = 3072/4 - 32
		if sized := map[kind]string{textKind: "varchar", bytesKind: "varbinary"}[k]; inKey && sized != "" {
			return fmt.Sprintf("%s(%d)", sized, indexCharacters/len(key))
		}
		return mySQLTypes[k]
	}) + " ENGINE=InnoDB CHARACTER SET utf8mb4 COLLATE " + collation, err
}

// upsert fails where MySQL would update a row with another key, because the two share a value of some other unique index, or the prefix that an index covers.
func (*mySQL) upsert(l *layout) string {
	h := &mySQLHabits
	key, others := l.parted()
	same, first := h.list(key, " AND ", func(_ *column, quoted string) string { return quoted + " <=> VALUES(" + quoted + ")" }), h.quote(key[0].name)
	text := fmt.Sprintf(" ON DUPLICATE KEY UPDATE %s = IF(%s, %s, (SELECT NULL UNION ALL SELECT NULL))", first, same, first)
	return text + h.list(others, "", func(_ *column, quoted string) string { return ", " + quoted + " = VALUES(" + quoted + ")" })
}

// search has a SELECT for each key, since values in a derived table would not take the column's collation.
func (*mySQL) search(t *table, key, columns []*column, n int) string {
	h := &mySQLHabits
	rest := fmt.Sprintf("%s FROM %s AS t WHERE %s LIMIT 2", h.selected(columns), t.quoted,
		h.list(key, " AND ", func(_ *column, quoted string) string { return "t." + quoted + " = ?" }))
	selects := make([]string, n)
	for i := range selects {
		selects[i] = fmt.Sprintf("(SELECT %d, %s)", i, rest)
	}
	return strings.Join(selects, " UNION ALL ")
}

// A mySQLError is one that the server has answered with.
type mySQLError struct{ error }

// mySQLRefusals are the errors about rows that have no SQLSTATE of their own: a row that is too large, text that the
// column's character set lacks, a bad value or argument, a view's check, no partition, a check, and a list too long for its index.
var mySQLRefusals = []uint16{1118, 1267, 1300, 3854, 3988, 1366, 1411, 1369, 4048, 1526, 3819, 3905, 3906}

// mySQLRefusalClasses are the SQLSTATEs about rows: a warning that the strict mode makes an error, bad data, a broken constraint, and a trigger's own.
var mySQLRefusalClasses = []string{"01", "22", "23", "45"}

func (*mySQL) judge(err error) error {
	e, fromServer := errors.AsType[*mysql.MySQLError](err)
	if errors.Is(err, mysql.ErrInvalidConn) {
		return errors.New("the connection was lost")
	} else if !fromServer {
		return err
	}
	const severalRows, signalled = 1242, 1644
	message, _, _ := strings.Cut(e.Message, " at row ") // That counts within a statement.
	switch {
	case e.Number == severalRows:
		return refusal{errors.New("a row with another key has the same value in a unique index")}
	case slices.Contains(mySQLRefusalClasses, string(e.SQLState[:2])) || e.Number == signalled || slices.Contains(mySQLRefusals, e.Number):
		return refusal{errors.New(message)}
	}
	return mySQLError{errors.New(e.Message)}
}
