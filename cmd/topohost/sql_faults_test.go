package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// Two bolts share the database: one inserts every record, and the other keeps the latest count of each user, whom a lookup names.
const sqlTopology = `{
 "name": "ledgers",
 "config": {"topohost.checkpoint.secs": 0.02, "topohost.checkpoint.bytes": "${CHECKPOINT:-100000}"},
 "spouts": {"in": {"use": "files", "with": {"path": "in/*.csv"}}},
 "bolts": {
  "save": {"use": "sql", "parallelism": "${SAVERS:-1}", "inputs": ["in"], "with": {"url": "${DB}", "table": "events"}},
  "who": {"use": "sql-lookup", "inputs": ["in"], "with": {"url": "${DB}", "table": "users", "key": {"id": "who"}, "columns": ["name"]}},
  "count": {"use": "count", "parallelism": "${COUNTERS:-1}", "inputs": ["who"], "with": {"by": ["name"]}},
  "total": {"use": "sql", "parallelism": "${TOTALLERS:-1}", "inputs": ["count"],
            "with": {"url": "${DB}", "table": "totals", "columns": {"name": "name", "n": "count"}, "key": ["name"]}}}}`

const (
	sqlUsers       = 7
	sqlFileRecords = 500
	sqlRefuseEvery = 97
)

// An sqlFeed is the input of sqlTopology: records numbered from 1.
type sqlFeed struct {
	project
	database
	records int
}

func (s *sqlSite) newFeed(t *testing.T) *sqlFeed {
	f := &sqlFeed{}
	f.project, f.database = s.newProject(t)
	f.write("topology.json", sqlTopology)
	f.do(t, fmt.Sprintf(`CREATE TABLE events (id integer CHECK (id %% %d <> 0), who integer);
		CREATE TABLE totals (name varchar(9) PRIMARY KEY, n integer); CREATE TABLE users (id integer PRIMARY KEY, name text)`, sqlRefuseEvery))
	for user := range sqlUsers {
		f.do(t, fmt.Sprintf("INSERT INTO users VALUES (%d, 'user%[1]d')", user))
	}
	return f
}

func (f *sqlFeed) add(files int) {
	for range files {
		content := []byte("id,who\n")
		for range sqlFileRecords {
			f.records++
			content = fmt.Appendf(content, "%d,%d\n", f.records, f.records%sqlUsers)
		}
		f.write("new", string(content))
		f.write("in/.keep", "")
		must(f.T, os.Rename(f.dir+"/new", fmt.Sprintf("%s/in/%d.csv", f.dir, f.records)))
	}
}

// busy adds input, and returns when run has written some more.
func (f *sqlFeed) busy(run *watchedRun) {
	const count = "SELECT count(*) FROM events"
	before, err := f.rows(count)
	must(f.T, err)
	f.add(3)
	run.await("more rows", func() bool { now, err := f.rows(count); return err == nil && now != before })
}

// check compares the tables and the dead letters with what all the input should give.
func (f *sqlFeed) check() {
	f.Helper()
	var events, totals strings.Builder
	counts, dead := make([]int, sqlUsers), f.run(0, "dead")
	for id := 1; id <= f.records; id++ {
		if counts[id%sqlUsers]++; id%sqlRefuseEvery != 0 {
			fmt.Fprintf(&events, "%d|%d\n", id, id%sqlUsers)
		} else if !strings.Contains(dead, fmt.Sprintf(`"id":"%d"`, id)) {
			f.Errorf("record %d is no dead letter", id)
		}
	}
	for user, n := range counts {
		fmt.Fprintf(&totals, "user%d|%d\n", user, n)
	}
	if strings.Count(dead, "\n") != f.records/sqlRefuseEvery {
		f.Errorf("want %d dead letters:\n%s", f.records/sqlRefuseEvery, dead)
	}
	f.expect(f.T, "SELECT id, who FROM events ORDER BY id", events.String())
	f.expect(f.T, "SELECT name, n FROM totals ORDER BY name", totals.String())
}

// finish takes the rest of the input, of which some is refused, and checks.
func (f *sqlFeed) finish() {
	f.add(1)
	f.watch("--once").ends(exitDeadLetters)
	f.check()
}

func (s *sqlSite) testKillsOfTheHost(t *testing.T) {
	f := s.newFeed(t)
	f.add(1)
	for seed := range *crashSeeds {
		rng := rand.New(rand.NewPCG(uint64(seed), 8))
		run := f.watch(randomSettings(rng, "SAVERS", "COUNTERS", "TOTALLERS")...)
		f.busy(run)
		time.Sleep(time.Duration(rng.ExpFloat64() * float64(10*time.Millisecond)))
		run.ends(-1, os.Kill)
	}
	f.finish()
}

func (s *sqlSite) testKillOfTheServer(t *testing.T) {
	f := s.newFeed(t)
	f.add(1)
	run := f.watch()
	f.busy(run)
	s.cluster.Kill(s.server)
	f.add(2)
	run.says(`waiting: table "\w+" at ` + s.dialect + "://127.0.0.1")
	must(t, s.cluster.Start(context.Background(), s.server))
	run.await("every record", func() bool { n, _ := f.rows("SELECT sum(n) FROM totals"); return n == fmt.Sprintln(f.records) })
	run.ends(exitDeadLetters, os.Interrupt)
	f.check()
	f.expect(t, "SELECT count(*) FROM topohost_deliveries", "0\n")
}

// A commitFault happens to the next COMMIT of rows for the table "events". Then the host's connection is cut.
type commitFault struct {
	arrives bool   // The server gets it, and only the reply is lost.
	then    func() // It comes before the cut.
}

// faultyProxy returns a URL that leads to the database through a proxy.
func faultyProxy(t *testing.T, direct string, fault *atomic.Pointer[commitFault]) string {
	u, err := url.Parse(direct)
	must(t, err)
	u.Host = startProxy(t, anyPort, u.Host, func(host, server net.Conn) { relayUntilCommit(host, server, fault) }).Addr().String()
	return u.String()
}

func relayUntilCommit(host, server net.Conn, fault *atomic.Pointer[commitFault]) {
	var err error
	deaf := make(chan struct{})
	go func() { _, _ = io.Copy(host, server); close(deaf) }()
	for buffer, wrote := make([]byte, 1<<20), false; err == nil; {
		var n int
		n, err = host.Read(buffer)
		if wrote = wrote || bytes.Contains(buffer[:n], []byte("SAVEPOINT")); wrote && bytes.Contains(buffer[:n], []byte("COMMIT")) {
			if f := fault.Swap(nil); f != nil {
				_ = server.SetReadDeadline(time.Now())
				if <-deaf; f.arrives {
					_ = server.SetReadDeadline(time.Time{})
					_, _ = server.Write(buffer[:n])
					_, _ = server.Read(buffer)
				}
				f.then()
				return
			}
		}
		_, _ = server.Write(buffer[:n])
	}
}

func (s *sqlSite) testCommitsThatGoWrong(t *testing.T) {
	f, fault := s.newFeed(t), new(atomic.Pointer[commitFault])
	proxied := strings.Replace(sqlTopology, "${DB}", faultyProxy(t, f.url, fault), 1) // Only for the bolt "save".
	f.write("topology.json", proxied)
	killAtCommit := func(arrives bool) {
		reached, killed := make(chan struct{}), make(chan struct{})
		fault.Store(&commitFault{arrives, func() { close(reached); <-killed }})
		f.add(1)
		run := f.watch()
		run.await("a commit", func() bool { return fault.Load() == nil })
		<-reached
		run.ends(-1, os.Kill)
		close(killed)
	}

	fault.Store(&commitFault{arrives: true, then: func() {}})
	f.add(1)
	f.watch("--once").ends(exitDeadLetters).says(`waiting: table "events"`)
	f.check()

	// The database is the same under another address, and knows that it has the rows.
	killAtCommit(true)
	f.write("topology.json", sqlTopology)
	f.add(1)
	f.watch("--once").ends(exitDeadLetters).says("an earlier run left rows for")
	f.check()

	// Rows whose table has gone since an edit are dead letters, which a replay takes to the new table.
	f.write("topology.json", proxied)
	killAtCommit(false)
	f.do(t, "ALTER TABLE events RENAME TO renamed")
	f.write("topology.json", strings.Replace(sqlTopology, `"events"`, `"renamed"`, 1))
	f.watch("--once").ends(exitDeadLetters).says("the bolt was edited after an earlier run took this tuple, and there is no such table")
	f.run(exitDeadLetters, "dead", "replay")
	f.do(t, "ALTER TABLE renamed RENAME TO events")
	f.check()
}
