package inspect

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"

	"github.com/topohost/topohost/host/internal/reply"
	"github.com/topohost/topohost/host/internal/secret"
	"github.com/topohost/topohost/host/internal/store"
	"github.com/topohost/topohost/host/unstable/api"
	"github.com/topohost/topohost/host/unstable/cell"
)

const (
	defaultItems, maxItems = 100, 1000
	// A page ends with the item that takes it past maxPageBytes, and an item is abridged to maxItemBytes.
	maxPageBytes = 1 << 20
	maxItemBytes = 256 << 10
)

// Route adds the routes that read the store a page at a time.
func Route(mux *http.ServeMux, st *store.Store) {
	route := func(path string, fill func(*page, *store.Store, url.Values) error, parameters ...string) {
		mux.Handle("GET "+path, reply.JSON(func(request *http.Request) (api.Page, error) {
			query, err := reply.Parameters(request, append(slices.Clip(parameters), "limit", "after")...)
			if err != nil {
				return api.Page{}, err
			}
			p, err := newPage(request.Context(), query)
			if err != nil {
				return api.Page{}, err
			}
			err = fill(p, st, query)
			if errors.As(err, new(*store.NoTableError)) || errors.As(err, new(*store.NoComponentError)) {
				err = api.Errorf(http.StatusNotFound, "%v", err)
			} else if errors.As(err, new(*Mistake)) {
				err = api.Errorf(http.StatusBadRequest, "%v", err)
			}
			return p.Page, err
		}))
	}
	route("/api/dead", (*page).letters, "component")
	route("/api/tables", (*page).tables)
	route("/api/rows", (*page).rows, "table", "prefix")
	route("/api/state", (*page).state, "component", "key")
}

// A page gathers items in the order of their keys. Its Next is the key of the first that did not fit.
type page struct {
	api.Page
	from         []byte
	limit, bytes int
	// abandoned stops a search through much that does not match, once nobody waits for it.
	abandoned func() error
}

var errBadAfter = api.Errorf(http.StatusBadRequest, `after must be the "next" of an earlier page`)

func newPage(ctx context.Context, query url.Values) (*page, error) {
	limit, err := reply.Number(query, "limit", 1, maxItems, defaultItems)
	if err != nil {
		return nil, err
	}
	from, err := base64.RawURLEncoding.DecodeString(query.Get("after"))
	if err != nil {
		return nil, errBadAfter
	}
	return &page{Page: api.Page{Items: []json.RawMessage{}}, from: from, limit: int(limit), abandoned: ctx.Err}, nil
}

// add reports whether there was room.
func (p *page) add(key []byte, item func() []byte) bool {
	if len(p.Items) == p.limit || p.bytes >= maxPageBytes {
		p.Next = base64.RawURLEncoding.EncodeToString(key)
		return false
	}
	shown := abridge(item())
	p.Items, p.bytes = append(p.Items, shown), p.bytes+len(shown)
	return true
}

func (p *page) letters(st *store.Store, query url.Values) error {
	var from uint64
	if len(p.from) == 8 {
		from = binary.BigEndian.Uint64(p.from)
	} else if len(p.from) > 0 {
		return errBadAfter
	}
	component := query.Get("component")
	err := st.Letters(from, func(number uint64, letter store.Letter) (bool, error) {
		return !letter.IsOf(component) || p.add(binary.BigEndian.AppendUint64(nil, number), func() []byte {
			// Its first member is the component's name, by which a client asks for a replay.
			line, nameEnd := appendLetter(nil, letter), len(appendText([]byte(`{"component":`), letter.Component))
			return slices.Concat(line[:nameEnd], secret.HideJSON(line[nameEnd:]))
		}), p.abandoned()
	})
	if err != nil || len(p.Items) > 0 {
		return err
	}
	return st.CheckKnown(component)
}

func (p *page) tables(st *store.Store, _ url.Values) error {
	names, err := st.Tables()
	for _, name := range names {
		if name >= string(p.from) && !p.add([]byte(name), func() []byte { return append(appendText([]byte(`{"table":`), name), '}') }) {
			break
		}
	}
	return err
}

func (p *page) rows(st *store.Store, query url.Values) error {
	if query.Get("table") == "" {
		return api.Errorf(http.StatusBadRequest, "name a table, with table=NAME; /api/tables lists them")
	}
	return st.ScanFrom(query.Get("table"), []byte(query.Get("prefix")), p.from, func(row []byte, cells []cell.Cell) (bool, error) {
		return p.add(row, func() []byte { return secret.HideJSON(cell.AppendRow(nil, row, cells, nil)) }), nil
	})
}

func (p *page) state(st *store.Store, query url.Values) error {
	view := st.View()
	defer view.Close()
	q := StateQuery{Component: query.Get("component"), Key: query["key"]}
	if slices.Equal(q.Key, []string{""}) { // A form's empty field.
		q.Key = nil
	}
	if q.Component == "" && len(q.Key) > 0 {
		return api.Errorf(http.StatusBadRequest, "key goes with component=NAME")
	} else if q.Component == "" {
		return eachStateful(view, string(p.from), func(name string, line []byte) (bool, error) {
			return p.add([]byte(name), func() []byte { return line }), p.abandoned()
		})
	}
	return q.each(view, p.from, p.abandoned, func(d store.Description, key, value []byte) (bool, error) {
		return p.add(key, func() []byte { return secret.HideJSON(appendEntry(nil, d.Layout, key, value)) }), nil
	})
}
