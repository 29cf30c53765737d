package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/topohost/topohost/cmd/internal/services"
)

// An sqlSite is one kind of database, in which each test gets a database of its own.
type sqlSite struct {
	dialect string
	cluster *services.Cluster // Nil for SQLite.
	server  services.Server
}

// A database is reached by topohost through url, and by the test through DB.
type database struct {
	*sql.DB
	url string
}

var databaseCount atomic.Int64

func (s *sqlSite) newDatabase(dir string) (d database, err error) {
	if s.cluster == nil {
		path := filepath.Join(dir, "test.db")
		d.url = "sqlite:" + path
		d.DB, err = sql.Open("sqlite", path+"?_pragma=busy_timeout(60000)")
		return d, err
	}
	// Channel binding is not defined for the tests' certificates, which are of Ed25519.
	driver, source := "pgx", func(name string) string {
		return strings.TrimSuffix(s.cluster.PostgreSQL(), "postgres") + name + "?channel_binding=disable"
	}
	name, first := fmt.Sprint("test", databaseCount.Add(1)), "postgres"
	if d.url = source(name); s.dialect == "mysql" {
		driver, first, d.url = "mysql", "topohost", strings.TrimSuffix(s.cluster.MariaDB(), "topohost")+name
		source = func(name string) string {
			return s.cluster.MariaDBSource(name) + "?sql_mode=%27ANSI_QUOTES,STRICT_ALL_TABLES%27&multiStatements=true"
		}
	}
	admin, err := sql.Open(driver, source(first))
	if err != nil {
		return d, err
	}
	defer admin.Close()
	if _, err = admin.Exec("CREATE DATABASE " + name); err == nil {
		d.DB, err = sql.Open(driver, source(name))
	}
	return d, err
}

func (s *sqlSite) newProject(t *testing.T) (project, database) {
	p := newProject(t, "msgpack")
	d, err := s.newDatabase(p.dir)
	must(t, err)
	d.SetMaxIdleConns(0) // The server may be killed.
	t.Cleanup(func() { d.Close() })
	p.env = append(p.env, "DB="+d.url)
	return p, d
}

// rows returns a line for each row, with "|" between its values.
func (d database) rows(query string) (string, error) {
	rows, err := d.Query(query)
	if err != nil {
		return "", err
	}
	defer rows.Close()
	var text strings.Builder
	for names, _ := rows.Columns(); rows.Next(); text.WriteByte('\n') {
		values := make([]any, len(names))
		for i := range values {
			values[i] = &sql.NullString{}
		}
		if err := rows.Scan(values...); err != nil {
			return "", err
		}
		for i, v := range values {
			if i > 0 {
				text.WriteByte('|')
			}
			text.WriteString(map[bool]string{true: v.(*sql.NullString).String, false: "NULL"}[v.(*sql.NullString).Valid])
		}
	}
	return text.String(), rows.Err()
}

func (d database) expect(t *testing.T, query, want string) {
	t.Helper()
	if got, err := d.rows(query); got != want || err != nil {
		t.Fatalf("%s gave %.500q, %v; want %.500q", query, got, err, want)
	}
}

func (d database) do(t *testing.T, statement string) {
	t.Helper()
	_, err := d.Exec(statement)
	must(t, err)
}

// TestSQL has the tests of each database under it, because they share a server whose folder is to be removed.
func TestSQL(t *testing.T) {
	t.Parallel()
	for _, site := range []*sqlSite{{dialect: "sqlite"}, {dialect: "postgres", server: services.PostgreSQL}, {dialect: "mysql", server: services.MariaDBWith("--max-allowed-packet=1M")}} {
		t.Run(site.dialect, func(t *testing.T) {
			t.Parallel()
			together := map[string]func(*testing.T){"Scripts": site.runScripts, "KillsOfTheHost": site.testKillsOfTheHost, "WokenHost": site.testWokenHost}
			if site.dialect != "sqlite" {
				site.start(t)
				together["Commits"] = site.testCommitsThatGoWrong
			}
			if site.dialect == "postgres" {
				together["Mobilelog"] = site.testMobilelog
			}
			t.Run("Together", func(t *testing.T) {
				for name, test := range together {
					t.Run(name, func(t *testing.T) { t.Parallel(); test(t) })
				}
			})
			if site.cluster != nil {
				t.Run("KillOfTheServer", site.testKillOfTheServer)
				t.Run("TLS", site.testTLS)
			}
		})
	}
}

func (s *sqlSite) start(t *testing.T) {
	needPrograms(t, "ps", services.ServerProgram(map[string]string{"postgres": "initdb", "mysql": "mariadbd"}[s.dialect]))
	var err error
	s.cluster, err = services.Open(t.TempDir(), "")
	must(t, err)
	t.Cleanup(func() { must(t, s.cluster.Discard()) })
	must(t, s.cluster.Start(context.Background(), s.server))
}

// runScripts gives each script a database in $DB, its dialect as a condition, and the commands "sql STATEMENT" and "select QUERY".
func (s *sqlSite) runScripts(t *testing.T) {
	params := scriptParams(t, "testdata/sql", "msgpack")
	setup, closed := params.Setup, ""
	if s.cluster != nil {
		closed = s.cluster.Address("nothing")
	}
	params.Setup = func(env *testscript.Env) error {
		d, err := s.newDatabase(env.WorkDir)
		if err != nil {
			return err
		}
		env.Defer(func() { d.Close() })
		env.Values["database"] = d
		env.Setenv("DB", d.url)
		if u, _ := url.Parse(d.url); s.cluster != nil {
			env.Vars = append(env.Vars, "SCHEME="+u.Scheme, "ADDRESS="+u.Host, "NAME="+u.Path[1:], "CLOSED="+closed)
		}
		return setup(env)
	}
	params.Condition = func(name string) (bool, error) { return name == s.dialect, nil }
	params.Cmds["sql"] = func(ts *testscript.TestScript, _ bool, args []string) {
		_, err := ts.Value("database").(database).Exec(strings.Join(args, ""))
		ts.Check(err)
	}
	params.Cmds["select"] = func(ts *testscript.TestScript, _ bool, args []string) {
		rows, err := ts.Value("database").(database).rows("SELECT " + args[0])
		ts.Check(err)
		fmt.Fprint(ts.Stdout(), rows)
	}
	testscript.Run(t, params)
}

func (s *sqlSite) testMobilelog(t *testing.T) {
	p, d := s.newProject(t)
	p.python(fromRoot(t, "examples/mobilelog/generate.py"), "logs", "5000")
	p.run(0, "run", fromRoot(t, "examples/mobilelog/postgres.json"), "--once", "--state", "state", "--set", "LOGS=logs", "--set", "POSTGRES="+d.url)
	rows, err := d.rows(`SELECT msisdn || to_char(hour AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS"Z"'), requests FROM mobile_alerts`)
	must(t, err)
	got, want := map[string]map[string]string{}, alertsIn(t, filepath.Join(p.dir, "logs"), 2)
	for line := range strings.Lines(rows) {
		key, count, _ := strings.Cut(strings.TrimSpace(line), "|")
		got[key] = map[string]string{"STAT_INFO:COUNT": count}
	}
	if len(want) == 0 || !maps.EqualFunc(got, want, maps.Equal) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func (s *sqlSite) testTLS(t *testing.T) {
	p, d := s.newProject(t)
	p.writeCertificate("own", time.Now().Add(time.Hour))
	p.writeCertificate("other", time.Now().Add(time.Hour))
	p.write("in.txt", "fig\n")
	p.write("topology.json", `{"name": "tls", "spouts": {"in": {"use": "files", "with": {"path": "in.txt"}}},
		"bolts": {"save": {"use": "sql", "inputs": ["in"], "with": {"url": "${DB}", "table": "t", "create": true, "tls": {"ca": "${CA:-own}.crt"}}}}}`)
	p.watch("--once").ends(1).says("TLS")

	if certificate, key := filepath.Join(p.dir, "own.crt"), filepath.Join(p.dir, "own.key"); s.dialect == "mysql" {
		s.server = services.MariaDBWith("--ssl-cert="+certificate, "--ssl-key="+key)
	} else {
		data := s.cluster.Path("postgres", "data")
		folder, err := os.Stat(data)
		must(t, err)
		for _, kind := range []string{".crt", ".key"} { // They must be the server's own.
			path := filepath.Join(data, "server"+kind)
			must(t, errors.Join(os.WriteFile(path, []byte(p.read("own"+kind)), 0o600), os.Chown(path, int(folder.Sys().(*syscall.Stat_t).Uid), -1)))
		}
		d.do(t, "ALTER SYSTEM SET ssl = on")
	}
	s.cluster.Kill(s.server)
	must(t, s.cluster.Start(context.Background(), s.server))
	p.watch("--once", "--set", "CA=other").ends(1).says("unknown authority")
	p.watch("--once").ends(0)
	d.expect(t, "SELECT line FROM t", "fig\n")
}
