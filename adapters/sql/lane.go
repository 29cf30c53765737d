package sql

import (
	"crypto/rand"
	"fmt"
	"strconv"
	"strings"
)

// A lane is the ledger's "writer" for the deliveries of a capability.Turn's lane, which any host of a cluster may make.
//
// The entry of its latest delivery is removed only by the transaction that adds the next. So however
// late a delivery is repeated, either its own entry is in the way, or it finds a later one.
type lane string

func versionedID(version int64) string { return fmt.Sprintf("%d-%s", version, rand.Text()) }

func versionOf(id string) int64 {
	digits, _, _ := strings.Cut(id, "-")
	version, _ := strconv.ParseInt(digits, 10, 64) // Only versionedID names a lane's entries.
	return version
}

func (l lane) begin(h *habits) []string {
	if l != "" && h.beginCurrent != nil {
		return h.beginCurrent
	}
	return h.begin
}

// survey returns the lane's other entries, and whether one is later than own. That
// must have been added already, which waits for any transaction that is removing it.
func (l lane) survey(s *session, own *entry) (others []entry, overtaken bool, err error) {
	rows, err := s.texts(fmt.Sprintf("SELECT delivery, count(*) FROM %s WHERE writer = %s GROUP BY delivery", own.quoted, s.habits().parameter(1)), string(l))
	for _, row := range rows {
		if parts, _ := strconv.Atoi(row[1]); row[0] != own.id {
			others = append(others, entry{own.ledger, row[0], parts})
			overtaken = overtaken || versionOf(row[0]) > versionOf(own.id)
		}
	}
	return others, overtaken, err
}
