package request

import (
	"bytes"
	"math/rand/v2"
	"strconv"

	"github.com/topohost/topohost/host/tuple"
)

// A return-info has Storm's keys. Its id is the desk's mark and then the request's ticket.
const (
	infoStart    = `{"id":"`
	infoEnd      = `","host":"topohost","port":0}`
	maxInfoBytes = 96 // With room for a bolt to decode it and encode it again.
)

// newMark returns digits that no argument will have, so that a caller's text is never taken for a return-info.
func newMark() []byte { return strconv.AppendInt(nil, 1e17+rand.Int64N(9e17), 10) }

// AppendInfo appends the request's return-info.
func (r *Request) AppendInfo(dst []byte) []byte {
	dst = append(append(dst, infoStart...), r.desk.mark...)
	return append(strconv.AppendInt(dst, r.ticket, 10), infoEnd...)
}

// Find reports whether v is a return-info, and returns its request unless that is over.
func (d *Desk) Find(v tuple.Value) (r *Request, isInfo bool) {
	if v.Kind() != tuple.Text || len(v) > maxInfoBytes || !bytes.HasPrefix(v.Content(), []byte("{")) {
		return nil, false
	}
	_, rest, _ := bytes.Cut(v.Content(), d.mark)
	digits, _, _ := bytes.Cut(rest, []byte(`"`))
	ticket, err := strconv.ParseInt(string(digits), 10, 64)
	if err != nil {
		return nil, false
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.unanswered[ticket], true
}

// Addressee returns the request that a tuple is for, and which field is its return-info, or -1. That counts before the
// tree, since a bolt that is written for Storm may anchor as it likes. It is nil if that request is over, or there is none.
func (d *Desk) Addressee(in *tuple.Batch, row int) (r *Request, infoAt int) {
	for field := in.Width() - 1; field >= 0; field-- {
		if r, isInfo := d.Find(in.Value(row, field)); isInfo {
			return r, field
		}
	}
	return Of(in.Origin(row)), -1
}
