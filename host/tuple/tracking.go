package tuple

import "github.com/topohost/topohost/host/unstable/acker"

// Tracked reports whether any of the tuples was delivered as part of a tree.
//
// Unstable: it is for the host itself.
func (b *Batch) Tracked() bool { return b.edges != nil }

// Edge returns the delivery of one tuple to the task that has the batch.
//
// Unstable: it is for the host itself.
func (b *Batch) Edge(row int) acker.Edge {
	if b.edges == nil {
		return acker.Edge{}
	}
	return acker.Edge{Tree: b.Origin(row).Tree, ID: b.edges[row]}
}

// Delivered returns the batch as one receiver gets it, with a new edge for each tuple that is in a tree.
//
// Unstable: it is for the host itself.
func (b *Batch) Delivered() Batch {
	delivered := *b
	delivered.edges = nil
	for row := range b.Len() {
		if tree := b.Origin(row).Tree; tree != nil {
			if delivered.edges == nil {
				delivered.edges = make([]uint64, b.Len())
			}
			delivered.edges[row] = tree.Open().ID
		}
	}
	return delivered
}

// Rooted returns the batch with each of the given tuples delivered as the root of the next tree of a group.
//
// Unstable: it is for the host itself.
func (b *Batch) Rooted(rows []int32, group *acker.Group) Batch {
	rooted := *b
	rooted.origins, rooted.edges = origins{make([]Origin, b.Len()), make([]rowOrigin, b.Len())}, make([]uint64, b.Len())
	for row := range b.Len() {
		rooted.origins.runs[row], rooted.origins.rows[row].run = b.Origin(row), uint32(row)
	}
	copy(rooted.edges, b.edges)
	for i, row := range rows {
		edge := group.Tree(i).Open()
		rooted.origins.runs[row].Tree, rooted.edges[row] = edge.Tree, edge.ID
	}
	return rooted
}

func joinEdges(batches []Batch, rows int) (edges []uint64) {
	start := 0
	for i := range batches {
		if batches[i].edges != nil {
			if edges == nil {
				edges = make([]uint64, rows)
			}
			copy(edges[start:], batches[i].edges)
		}
		start += batches[i].Len()
	}
	return edges
}
