package store

// Watermark returns what was last committed of a component's event time, or nil.
func (s *Store) Watermark(component string) ([]byte, error) {
	return s.get(named(spaceWatermarks, component))
}

// SetWatermark adds a component's event time to the changes.
func (c *Changes) SetWatermark(component string, encoded []byte) {
	c.segments = append(c.segments, segmentOf(named(spaceWatermarks, component), nil, encoded))
}
