package sql

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"github.com/vmihailenco/msgpack/v5"
)

const ledgerName = "topohost_deliveries"

// A ledger is our own table, beside the user's. It has the deliveries that are committed there but may be repeated.
//
// Each has a random ID, so any number of bolts, topologies and fresh starts can share it. Its part 0 is written first, and makes
// a second attempt wait for the fate of the first. Further parts say which tuples were refused, since a repeat must say so too.
type ledger struct {
	*layout
	schema string
}

// An entry is the rows that a ledger has for one delivery.
type entry struct {
	*ledger
	id    string
	parts int
}

// causes are why tuples were refused, by their index in the delivery.
type causes map[int]string

// ledgerSchema returns that of the ledger for a table, which may be missing.
func ledgerSchema(d dialect, name string, t *table) string {
	schema, _ := d.split(name)
	if schema != "" && t != nil {
		return cmp.Or(t.schema, schema)
	}
	return schema
}

func openLedger(s *session, schema string) (*ledger, error) {
	o := order{
		Table: ledgerName, Columns: []string{"delivery", "part", "writer", "refused"},
		Kinds: []kind{textKind, intKind, textKind, bytesKind}, Key: []int{0, 1}, Create: true,
	}
	if schema != "" {
		o.Table = schema + "." + ledgerName
	}
	l := &ledger{schema: schema}
	t, err := o.obtain(s, nil)
	if err == nil {
		l.layout, err = o.fit(t)
	}
	if err != nil {
		return nil, ledgerError(err)
	}
	l.key = nil // A second insert is to fail.
	return l, nil
}

// ledgerError is no misfit and no refusal, since it says nothing of the user's table or rows.
func ledgerError(err error) error {
	if err == nil || is[busy](err) || is[silence](err) {
		return err
	}
	return fmt.Errorf("cannot use the table %s beside it, which keeps writes exactly-once: %s", ledgerName, err.Error())
}

// rehearse checks that the database takes writes, and our rights in the ledger.
func (l *ledger) rehearse(s *session) error {
	e := entry{ledger: l, id: rand.Text()}
	err := s.exec(s.habits().begin...)
	if err == nil {
		err = e.add(s, "", nil)
	}
	if err == nil {
		err = e.remove(s)
	}
	if err == nil {
		err = s.exec("ROLLBACK")
	}
	return ledgerError(err)
}

func (e *entry) add(s *session, writer string, refused []byte) error {
	e.parts++
	return s.change(e.insert(s.dialect, 1), e.id, s.habits().number(int64(e.parts-1)), writer, refused)
}

// record adds causes, in parts that fit any packet.
func (e *entry) record(s *session, writer string, refused causes) error {
	if len(refused) == 0 {
		return nil
	}
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	if err := errors.Join(msgpack.NewEncoder(packer).Encode(refused), packer.Close()); err != nil {
		return err
	}
	for part := range slices.Chunk(packed.Bytes(), min(1<<20, e.maxRowBytes/2)) {
		if err := e.add(s, writer, part); err != nil {
			return err
		}
	}
	return nil
}

// read returns what was recorded when the delivery was committed.
func (e *entry) read(s *session) (refused causes, err error) {
	var packed bytes.Buffer
	e.parts = 0
	statement := fmt.Sprintf("SELECT refused FROM %s WHERE delivery = %s ORDER BY part", e.quoted, s.habits().parameter(1))
	if err := query(s, statement, []any{e.id}, func(values [][]byte) { packed.Write(values[0]); e.parts++ }); err != nil {
		return nil, err
	} else if e.parts == 0 {
		return nil, errors.New("it refuses the note of a delivery")
	} else if e.parts == 1 {
		return nil, nil
	}
	unpacker, err := gzip.NewReader(&packed)
	if err != nil {
		return nil, err
	}
	err = msgpack.NewDecoder(unpacker).Decode(&refused)
	return refused, err
}

// remove names each row, because in MySQL a range would lock the gaps in which other bolts insert theirs.
func (e *entry) remove(s *session) (err error) {
	h := s.habits()
	for part := 0; part < e.parts && err == nil; part++ {
		err = s.change(fmt.Sprintf("DELETE FROM %s WHERE delivery = %s AND part = %s", e.quoted, h.parameter(1), h.parameter(2)), e.id, h.number(int64(part)))
	}
	return err
}
