package main

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
)

// A standIn takes the place of HBase's REST gateway, with tables in memory. It was written from
// the gateway's source, and keeps the habits that could mislead a client: keys in a URL are decoded
// twice and as text, reads hide most faults, pages split rows, and a schema posted twice does harm.
//
// The user "reader" may not write or see schemas, and "stranger" may not read either.
type standIn struct {
	sync.Mutex
	readOnly   bool
	namespaces []string
	tables     map[string]*standInTable
	scanners   map[string]*standInScanner
}

type standInTable struct {
	families []string
	disabled bool
	rows     map[string]map[string]wireCell
}

type standInScanner struct {
	StartRow, EndRow   []byte
	Column             [][]byte
	Batch, MaxVersions int
	left               []wireRow
}

type wireRows struct{ Row []wireRow }

type wireRow struct {
	Key  []byte `json:"key"`
	Cell []wireCell
}

type wireCell struct {
	Column    []byte `json:"column"`
	Timestamp *int64 `json:"timestamp"`
	Value     []byte `json:"$"`
}

type wireSchema struct {
	Name         string `json:"name"`
	ColumnSchema []wireFamily
}

type wireFamily struct {
	Name string `json:"name"`
}

func newStandIn() *standIn {
	return &standIn{namespaces: []string{"default"}, tables: map[string]*standInTable{}, scanners: map[string]*standInScanner{}}
}

// A standInCall is one request. Its methods return a status, and text or a value for JSON.
type standInCall struct {
	*standIn
	*http.Request
	user, name string
	table      *standInTable
	header     http.Header
}

func (s *standIn) serve(w http.ResponseWriter, r *http.Request, user string) {
	s.Lock()
	defer s.Unlock()
	name, resource, _ := strings.Cut(r.URL.Path[1:], "/")
	name = strings.TrimPrefix(name, "default:")
	status, answer := standInCall{s, r, user, name, s.tables[name], w.Header()}.route(resource)
	w.WriteHeader(status)
	if text, isText := answer.(string); isText {
		fmt.Fprint(w, text)
	} else if answer != nil {
		_ = json.NewEncoder(w).Encode(answer) // The client has gone.
	}
}

func thrown(status int, class, message string) (int, any) {
	title := map[int]string{400: "Bad request", 403: "Forbidden", 404: "Not found", 503: "Unavailable"}[status]
	return status, fmt.Sprintf("%s\r\norg.apache.hadoop.hbase.%sException: %s\n\tat Somewhere.java:1\r\n", title, class, message)
}

func (c standInCall) denied() (int, any) {
	return thrown(403, "security.AccessDenied", "Insufficient permissions for user '"+c.user+"'")
}

func (c standInCall) restricted() bool { return c.user == "reader" || c.user == "stranger" }

func (c standInCall) decode(into any) bool {
	decoder := json.NewDecoder(c.Body)
	decoder.DisallowUnknownFields()
	return c.Header.Get("Content-Type") == "application/json" && decoder.Decode(into) == nil
}

func (c standInCall) route(resource string) (int, any) {
	get := c.Method == http.MethodGet
	switch {
	case c.Header.Get("Accept") != "application/json":
		return 406, nil
	case c.readOnly && !get:
		return 403, "Forbidden\r\n"
	case strings.HasPrefix(c.URL.Path, "/namespaces/") && c.Method == http.MethodPost:
		c.namespaces = append(c.namespaces, resource)
		return 201, nil
	case slices.Contains([]string{"namespaces", "version", "status"}, strings.Split(c.URL.Path, "/")[1]):
		return 405, nil
	case resource == "exists" && c.table == nil:
		return 404, "Not found\r\n"
	case resource == "exists":
		return 200, nil
	case resource == "schema" && get:
		return c.schema()
	case resource == "schema":
		return c.create()
	case strings.HasPrefix(resource, "multiget"):
		return c.multiget()
	case resource == "scanner":
		return c.openScanner()
	case strings.HasPrefix(resource, "scanner/"):
		return c.page(strings.TrimPrefix(resource, "scanner/"))
	case c.Method == http.MethodPut:
		return c.put()
	}
	return 405, nil
}

func (c standInCall) schema() (int, any) {
	if c.table == nil {
		return thrown(404, "TableNotFound", c.name)
	} else if c.restricted() {
		return c.denied()
	}
	schema := wireSchema{Name: c.name}
	for _, family := range c.table.families {
		schema.ColumnSchema = append(schema.ColumnSchema, wireFamily{family})
	}
	return 200, schema
}

func (c standInCall) create() (int, any) {
	var schema wireSchema
	namespace, _, qualified := strings.Cut(c.name, ":")
	switch {
	case !c.decode(&schema):
		return 400, "Bad request\r\n"
	case c.restricted():
		return c.denied()
	case qualified && !slices.Contains(c.namespaces, namespace):
		return thrown(503, "NamespaceNotFound", namespace)
	case c.table != nil:
		c.table.disabled = true // The gateway does this for as long as it alters the table.
		return 200, nil
	}
	table := &standInTable{rows: map[string]map[string]wireCell{}}
	for _, family := range schema.ColumnSchema {
		table.families = append(table.families, family.Name)
	}
	c.tables[c.name] = table
	return 201, nil
}

func (t *standInTable) has(column []byte) bool {
	family, _, _ := bytes.Cut(column, []byte(":"))
	return slices.Contains(t.families, string(family))
}

func (c standInCall) put() (int, any) {
	var set wireRows
	switch {
	case !c.decode(&set):
		return 400, "Bad request\r\n"
	case c.table == nil:
		return thrown(404, "TableNotFound", c.name)
	case c.table.disabled:
		return thrown(503, "TableNotEnabled", c.name+" is disabled.")
	case c.restricted():
		return c.denied()
	}
	now := time.Now().UnixMilli()
	for _, row := range set.Row {
		for _, cell := range row.Cell {
			if len(row.Key) == 0 || len(row.Key) > math.MaxInt16 || cell.Value == nil || !bytes.Contains(cell.Column, []byte(":")) {
				return 400, "Bad request\r\n"
			} else if !c.table.has(cell.Column) {
				return thrown(404, "regionserver.NoSuchColumnFamily", fmt.Sprintf("Column family of %s does not exist", cell.Column))
			}
		}
		held := c.table.rows[string(row.Key)]
		if c.URL.Query().Get("check") == "put" {
			condition := row.Cell[len(row.Cell)-1]
			if !bytes.Equal(held[string(condition.Column)].Value, condition.Value) {
				return 304, nil
			}
		}
		if held == nil {
			held = map[string]wireCell{}
			c.table.rows[string(row.Key)] = held
		}
		for _, cell := range row.Cell {
			if cell.Timestamp == nil {
				cell.Timestamp = &now
			}
			if old, exists := held[string(cell.Column)]; !exists || *old.Timestamp <= *cell.Timestamp {
				held[string(cell.Column)] = cell
			}
		}
	}
	return 200, nil
}

// read returns the rows from start up to end. Like the gateway, it returns none where HBase would throw.
func (c standInCall) read(start, end string, columns [][]byte) (rows []wireRow) {
	if c.table == nil || c.table.disabled || c.user == "stranger" || slices.ContainsFunc(columns, func(column []byte) bool { return !c.table.has(column) }) {
		return nil
	}
	keys := []string{start}
	if end != start+"\x00" {
		keys = slices.DeleteFunc(slices.Sorted(maps.Keys(c.table.rows)), func(key string) bool { return key < start || end != "" && key >= end })
	}
	for _, key := range keys {
		row := wireRow{Key: []byte(key)}
		for _, column := range slices.Sorted(maps.Keys(c.table.rows[key])) {
			family, _, _ := strings.Cut(column, ":")
			if len(columns) == 0 || slices.ContainsFunc(columns, func(asked []byte) bool { return string(asked) == column || string(asked) == family }) {
				row.Cell = append(row.Cell, c.table.rows[key][column])
			}
		}
		if row.Cell != nil {
			rows = append(rows, row)
		}
	}
	return rows
}

func (c standInCall) multiget() (int, any) {
	if len(c.RequestURI) > 8<<10 {
		return 414, nil
	} else if c.table != nil && c.user == "stranger" {
		return c.denied()
	}
	decode := func(part string) string {
		text, _ := url.QueryUnescape(part)
		return strings.ToValidUTF8(text, "\ufffd")
	}
	var set wireRows
	for _, spec := range c.URL.Query()["row"] {
		parts := strings.Split(strings.TrimLeft(spec, "/"), "/")
		if len(parts) > 2 {
			return thrown(400, "IllegalArgument", "not a timestamp")
		}
		first, last, isRange := strings.Cut(parts[0], ",")
		start, end := decode(first), decode(first)+"\x00"
		if prefix, isGlob := strings.CutSuffix(start, "*"); isGlob {
			start, end = prefix, prefix+"\xff"
		} else if isRange {
			end = decode(last)
		}
		var columns [][]byte
		if len(parts) == 2 {
			for column := range strings.SplitSeq(parts[1], ",") {
				columns = append(columns, []byte(decode(column)))
			}
		}
		merged := wireRow{Key: []byte(start)}
		for _, row := range c.read(start, end, columns) {
			merged.Cell = append(merged.Cell, row.Cell...)
		}
		if merged.Cell != nil {
			set.Row = append(set.Row, merged)
		}
	}
	if set.Row == nil {
		return 404, "No rows found.\r\n"
	}
	return 200, set
}

func (c standInCall) openScanner() (int, any) {
	scanner := new(standInScanner)
	if !c.decode(scanner) || scanner.MaxVersions != 1 || scanner.Batch < 1 {
		return 400, "Bad request\r\n"
	}
	scanner.left = c.read(string(scanner.StartRow), string(scanner.EndRow), scanner.Column)
	id := rand.Text()
	c.scanners[id] = scanner
	c.header.Set("Location", "http://"+c.Host+c.URL.Path+"/"+id)
	return 201, nil
}

func (c standInCall) page(id string) (int, any) {
	scanner := c.scanners[id]
	switch {
	case c.Method == http.MethodDelete:
		delete(c.scanners, id)
		return 200, nil
	case scanner == nil || c.table == nil:
		return 404, "Not found\r\n"
	case c.table.disabled:
		delete(c.scanners, id)
		return 410, "Gone\r\n"
	case len(scanner.left) == 0:
		return 204, nil
	}
	var set wireRows
	for room := scanner.Batch; room > 0 && len(scanner.left) > 0; {
		next := &scanner.left[0]
		taken := min(room, len(next.Cell))
		set.Row = append(set.Row, wireRow{next.Key, next.Cell[:taken]})
		if next.Cell, room = next.Cell[taken:], room-taken; len(next.Cell) == 0 {
			scanner.left = scanner.left[1:]
		}
	}
	return 200, set
}
