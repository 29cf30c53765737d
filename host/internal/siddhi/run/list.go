package run

import "iter"

// A link is part of an item, so joining a list allocates nothing. A list is a link without an item. The zero link is in no list.
type link[T any] struct {
	previous, next *link[T]
	item           *T
}

func (l *link[T]) linked() bool { return l.next != nil }

func (l *link[T]) insertAfter(at *link[T], item *T) {
	l.previous, l.next, l.item = at, at.next, item
	at.next.previous, at.next = l, l
}

func (l *link[T]) unlink() {
	if l.linked() {
		l.previous.next, l.next.previous = l.next, l.previous
		l.previous, l.next = nil, nil
	}
}

// push adds an item at the end of the list.
func (l *link[T]) push(added *link[T], item *T) {
	if !l.linked() {
		l.previous, l.next = l, l
	}
	added.insertAfter(l.previous, item)
}

// first returns nil for an empty list.
func (l *link[T]) first() *T {
	if !l.linked() {
		return nil
	}
	return l.next.item
}

func (l *link[T]) last() *T {
	if !l.linked() {
		return nil
	}
	return l.previous.item
}

// items lets the one in hand be unlinked.
func (l *link[T]) items() iter.Seq[*T] {
	return func(yield func(*T) bool) {
		for at := l.next; at != nil && at != l; {
			item := at.item
			if at = at.next; !yield(item) {
				return
			}
		}
	}
}
